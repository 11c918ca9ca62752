// Package qos asks whether the job's traffic will be protected when the fabric is busy. With no statement of
// the fabric's design to go by, it raises alarms only where the host's own settings contradict each other.
package qos

import (
	"rocedoc/checks"
	"rocedoc/internal/derive"
	"rocedoc/internal/safetext"
)

// Checks returns the layer's checks.
func Checks() []checks.Check {
	afterScope := []string{"qos.scope"}
	return []checks.Check{
		{Name: "qos.scope", Needs: []string{"link.state"}, Port: scope},
		{Name: "qos.dcbx", Needs: afterScope, Port: eachCable(dcbx)},
		{Name: "qos.pfc", Needs: afterScope, Port: eachCable(pfc)},
		{Name: "qos.trust", Needs: []string{"qos.pfc"}, Port: eachCable(trust)},
		{Name: "qos.class", Needs: []string{"qos.trust"}, Port: eachCable(class)},
		{Name: "qos.ets", Needs: []string{"qos.class"}, Port: eachCable(ets)},
		{Name: "qos.pause", Needs: afterScope, Port: eachCable(globalPause)},
		{Name: "qos.ecn", Needs: []string{"qos.class"}, Port: eachCable(ecn)},
	}
}

// eachCable judges every member of a bond and reports the worst, with the fixes of all that share its fault.
func eachCable(judge func(derive.Chain) checks.Finding) func(*derive.Port) checks.Finding {
	return func(p *derive.Port) checks.Finding {
		var worst checks.Finding
		for _, chain := range p.Chains() {
			finding := judge(chain)
			for i := range finding.Remedies {
				finding.Remedies[i].Values.Netdev = chain.Netdev.Name
			}
			switch {
			case finding.Status.Weight() > worst.Status.Weight():
				worst = finding
			case finding.ID == worst.ID:
				worst.Evidence = append(worst.Evidence, finding.Evidence...)
				worst.Remedies = append(worst.Remedies, finding.Remedies...)
			}
		}
		return worst
	}
}

func show(what string, c derive.Chain) string {
	return safetext.Command("dcb %s show dev %s", what, c.Netdev.Name)
}

// scope lets through the ports whose settings can be judged from here.
func scope(p *derive.Port) checks.Finding {
	visible := false
	for _, netdev := range p.Physical {
		visible = visible || netdev.DCB.Known()
	}
	switch {
	case !p.Wanted() && p.GIDs.Known() && (p.NIC == nil || p.NIC.VFs.Value == 0):
		return checks.Skip.Finding("qos.unused", "No address, so no traffic to protect").Final()
	case visible:
		return checks.Finding{}
	case p.Transport == derive.SoftRoCE:
		return checks.Skip.Finding("qos.software", "Soft-RoCE on an interface without DCB has no PFC or ECN").Final()
	case p.IsVF():
		return checks.Unknown.Finding("qos.vf", "A VF cannot see PFC or trust; they belong to the physical function").Final()
	case len(p.Physical) == 0:
		return checks.Unknown.Finding("qos.port-hidden", "The physical port cannot be seen from here").Final()
	}
	return checks.Finding{}
}
