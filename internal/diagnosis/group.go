package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"rocedoc/checks"
	"rocedoc/internal/units"
	"rocedoc/knowledge"
)

// Group is one verdict on any number of subjects: the same fault on eight NICs reads as one row. The embedded
// finding is the first member.
type Group struct {
	checks.Finding
	Members []checks.Finding
}

// GroupFindings folds findings with one id, status and cause, keeping the order of their first appearance.
func GroupFindings(findings []checks.Finding) []Group {
	var groups []Group
	position := map[string]int{}
	for _, finding := range findings {
		key := Group{Finding: finding}.Key()
		if _, seen := position[key]; !seen {
			position[key] = len(groups)
			groups = append(groups, Group{Finding: finding})
		}
		group := &groups[position[key]]
		group.Members = append(group.Members, finding)
	}
	return groups
}

// Key identifies a group from one report to the next.
func (g Group) Key() string {
	return g.ID + " " + g.RunOn + " " + string(g.Status) + " " + strings.Join(g.CausedBy, " ")
}

// Uniform reports whether the members all have the same summary.
func (g Group) Uniform() bool {
	return !slices.ContainsFunc(g.Members, func(member checks.Finding) bool { return member.Summary != g.Summary })
}

// Headline is the summary if that is true of every member, and the title otherwise.
func (g Group) Headline() string {
	if g.Uniform() {
		return g.Summary
	}
	return g.Title
}

// Subjects lists the members' subjects.
func (g Group) Subjects() []string {
	var subjects []string
	for _, member := range g.Members {
		subjects = append(subjects, member.Subject)
	}
	return subjects
}

// Where says in a few words whom a group is about: "mlx5_2/1", "3 ports" or "all 8 GPUs".
func (r *Report) Where(g Group) string {
	noun, all := "device", 0
	switch {
	case len(g.Members) == 1:
		return g.Subject
	case strings.HasPrefix(g.Subject, "GPU"):
		noun, all = "GPU", len(r.Host.GPUs)
	case strings.Contains(g.Subject, "/"):
		noun, all = "port", len(r.Host.Ports)
	}
	if g.RunOn != "" {
		return g.RunOn + ": " + units.Count(len(g.Members), noun)
	}
	if len(g.Members) == all {
		return fmt.Sprintf("all %d %ss", all, noun)
	}
	return units.Count(len(g.Members), noun)
}

// CombinedFix has the commands for every member, and the first member's words.
func (g Group) CombinedFix() checks.Fix {
	var fixes []checks.Fix
	for _, member := range g.Members {
		fixes = append(fixes, member.Fix)
	}
	combined, fix := knowledge.JoinFixes(fixes), g.Fix
	if combined.Action != fix.Action {
		fix.Action += " Likewise for the others."
	}
	fix.Commands = combined.Commands
	return fix
}

// Change is how the alarms differ from an earlier report's.
type Change struct {
	Cleared, Raised []Group
}

// Since compares the alarms, subject by subject, with those of an earlier report.
func (r *Report) Since(earlier *Report) Change {
	only := func(in, notIn *Report) []Group {
		return GroupFindings(slices.DeleteFunc(slices.Clone(in.Findings), func(f checks.Finding) bool {
			return !f.Status.IsAlarm() || slices.ContainsFunc(notIn.Findings, func(other checks.Finding) bool {
				return other.ID == f.ID && other.Subject == f.Subject && other.Status.IsAlarm()
			})
		}))
	}
	return Change{Cleared: only(earlier, r), Raised: only(r, earlier)}
}
