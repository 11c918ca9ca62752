package diagnosis

import (
	"testing"

	"rocedoc/checks"
	"rocedoc/profiles"
)

func TestWhoActsNext(t *testing.T) {
	alarm := checks.Fail.Finding("id", "")
	for want, findings := range map[Actor][]checks.Finding{
		HostTeam:        {alarm, alarm.Mend("set-mtu", profiles.Values{}).On(checks.Peer), alarm.Mend("set-forced-class", profiles.Values{Variable: "traffic_class"})},
		NetworkTeam:     {alarm.Mend("keep-dscp", profiles.Values{}).On(checks.Fabric), alarm.Mend("check-cable", profiles.Values{})},
		ApplicationTeam: {alarm.Mend("set-class", profiles.Values{Variable: "NCCL_IB_TC"}), alarm.Mend("raise-soft-memlock", profiles.Values{})},
		Vendor:          {alarm.Mend("find-corruption", profiles.Values{})},
	} {
		for _, finding := range findings {
			if got := ActorOf(finding); got != want {
				t.Errorf("%v falls to %q, want %q", finding.Remedies, got, want)
			}
		}
	}
	set, err := profiles.Load()
	if err != nil {
		t.Fatal(err)
	}
	for name := range actors {
		if _, exists := set.Generic().Fixes[name]; !exists {
			t.Errorf("there is no fix %q", name)
		}
	}
}
