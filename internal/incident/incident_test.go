package incident

import (
	"slices"
	"testing"

	"rocedoc/internal/checktest"
)

func builtins(t *testing.T) []*Incident {
	t.Helper()
	all, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func alarms(t *testing.T, p *Play) []string {
	t.Helper()
	return slices.Sorted(slices.Values(p.Report.RootCauses()))
}

// playOut tries every fix of every fault that shows, in each order, and goes by the checks' own alarms.
func playOut(t *testing.T, p Play) {
	if p.Left() == 0 {
		if left := alarms(t, &p); len(left) > 0 || len(p.Mended) != len(p.trueCauses()) {
			t.Errorf("after %d fixes the checks raise %q", len(p.Mended), left)
		}
		return
	}
	var offered []string
	for _, cause := range p.Suspects() {
		if cause.Finding == "" {
			continue
		}
		offered = append(offered, cause.Finding)
		for _, fix := range cause.Options() {
			outcome, err := p.Try(cause, fix)
			if err != nil {
				t.Fatal(err)
			}
			next := p
			next.Keep(outcome)
			after := alarms(t, &next)
			if !fix.Simulated() || outcome.Works() != fix.Right || fix.Right && slices.Contains(after, cause.Finding) || !fix.Right && len(after) == 0 {
				t.Errorf("%q, right = %t, leaves %q", fix.Text, fix.Right, after)
			} else if fix.Right {
				playOut(t, next)
			}
			if len(outcome.Verify()) == 0 {
				t.Errorf("%s has no command for the debrief", cause.Finding)
			}
		}
	}
	if slices.Sort(offered); !slices.Equal(offered, alarms(t, &p)) {
		t.Errorf("the true causes are %q, but the checks raise %q", offered, alarms(t, &p))
	}
}

func TestTheIntendedFixClearsEveryIncidentAndNoOtherDoes(t *testing.T) {
	for _, incident := range builtins(t) {
		t.Run(incident.Name, func(t *testing.T) {
			play, err := incident.Start(checktest.Profiles())
			if err != nil {
				t.Fatal(err)
			}
			playOut(t, *play)
		})
	}
}
