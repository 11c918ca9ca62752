package qos

import (
	"cmp"
	"fmt"
	"strconv"

	"rocedoc/checks"
	"rocedoc/internal/derive"
	"rocedoc/internal/safetext"
	"rocedoc/profiles"
)

// trust asks whether any traffic at all can land on a priority with PFC.
func trust(c derive.Chain) checks.Finding {
	if !c.Netdev.DCB.Known() {
		return checks.Finding{}
	}
	_, reachable := c.LosslessDSCP()
	var finding checks.Finding
	switch lossless := c.PFC.Value != 0; {
	case c.Trust == derive.TrustUnknown:
		finding = checks.Unknown.Finding("qos.trust-unknown", "No DSCP entry shows, but this driver may keep its map in firmware")
	case c.Trust == derive.TrustPCP && lossless && !c.Tagged && !c.PFC.Value.Has(0):
		finding = mapToLossless(checks.Warn.Finding("qos.trust-pcp-untagged",
			"%s trusts PCP, but without a VLAN no frame carries priority %d", c.Netdev.Name, c.LosslessPriority()), c)
	case c.Trust == derive.TrustDSCP && lossless && !reachable && !c.Protected():
		finding = mapToLossless(checks.Warn.Finding("qos.dscp-unmapped", "No DSCP on %s maps to %s, where PFC is", c.Netdev.Name, c.PFC.Value), c)
	case c.Trust == derive.TrustDSCP:
		finding = checks.Pass.Finding("qos.trust-dscp", "Trust mode is DSCP")
	default:
		finding = checks.Info.Finding("qos.trust-pcp", "Trust mode is PCP: the priority comes from the VLAN tag, not the DSCP")
	}
	// With a job about to send, the gap is certain to be hit.
	if finding.Status == checks.Warn && c.Class.Origin != derive.ClassUnset {
		finding.Status = checks.Fail
	}
	return sawMap(finding, c)
}

// mapToLossless maps the DSCP that the job already sends, unless that looks like a mistake of its own.
func mapToLossless(finding checks.Finding, c derive.Chain) checks.Finding {
	dscp := c.Port.Profile.QoS.DSCP
	if sent := c.Class.DSCP(); sent > 0 && int(c.Class.Byte) != dscp {
		dscp = sent
	}
	return sawPFC(finding, c).Mend("map-dscp", profiles.Values{DSCP: strconv.Itoa(dscp), Priority: strconv.Itoa(c.LosslessPriority())})
}

func sawMap(finding checks.Finding, c derive.Chain) checks.Finding {
	seen := "no DSCP entries"
	if c.Trust == derive.TrustDSCP {
		seen = fmt.Sprintf("DSCP %d goes to priority %d", c.Class.DSCP(), c.Priority)
		if usual := c.Port.Profile.QoS.DSCP; usual != c.Class.DSCP() {
			seen += fmt.Sprintf(", DSCP %d to %d", usual, c.PriorityOf(usual))
		}
	}
	return finding.Saw(c.Netdev.DCB.Source, seen, show("app", c))
}

func class(c derive.Chain) checks.Finding {
	sender := map[derive.ClassOrigin]string{derive.ClassFromCM: "rdma_cm", derive.ClassForced: "The driver"}[c.Class.Origin]
	sender = cmp.Or(sender, c.Port.Host.Job())
	sends := fmt.Sprintf("%s sends DSCP %d", cmp.Or(sender, "A program that sets no class"), c.Class.DSCP())
	var finding checks.Finding
	switch {
	case !c.PFC.Known() || c.Priority < 0:
		return sawClass(checks.Unknown.Finding("qos.class-unknown", "%s; where that lands cannot be seen", sends), c)
	case c.PFC.Value == 0:
		finding = checks.Info.Finding("qos.class-lossy", "%s on priority %d, and no priority has PFC", sends, c.Priority)
	case c.Protected():
		finding = checks.Pass.Finding("qos.class-lossless", "%s on priority %d, which PFC protects", sends, c.Priority)
	case sender == "":
		finding = moveToLossless(checks.Info.Finding("qos.class-unset", "No class is set here; a program that sets none misses the lossless priority"), c)
	default:
		finding = moveToLossless(checks.Fail.Finding("qos.class-not-lossless", "%s on priority %d, but PFC protects only %s", sends, c.Priority, c.PFC.Value), c)
	}
	return sawPFC(sawMap(sawClass(finding, c), c), c)
}

func sawClass(finding checks.Finding, c derive.Chain) checks.Finding {
	class := c.Class
	switch class.Origin {
	case derive.ClassUnset:
		return finding.Saw("env "+class.Setting, "unset", "printenv "+class.Setting)
	case derive.ClassFromJob:
		variable, _ := c.Port.Host.Variable(class.Setting)
		return finding.Saw(class.Source, variable.Value, "printenv "+class.Setting)
	default:
		return finding.Saw(class.Source, strconv.Itoa(int(class.Byte)), safetext.Command("cat %s", class.Source))
	}
}

// moveToLossless changes the setting that chose the class, since the port's map is shared with the switches.
func moveToLossless(finding checks.Finding, c derive.Chain) checks.Finding {
	if c.Trust == derive.TrustPCP {
		return finding.Mend("set-service-level", profiles.Values{Variable: c.ServiceLevel, Priority: strconv.Itoa(c.LosslessPriority())})
	}
	dscp, _ := c.LosslessDSCP()
	remedy := map[derive.ClassOrigin]profiles.FixName{derive.ClassFromCM: "set-cm-class", derive.ClassForced: "set-forced-class"}[c.Class.Origin]
	return finding.Mend(cmp.Or(remedy, "set-class"), profiles.Values{
		Variable: c.Class.Setting, Value: strconv.Itoa(derive.ClassByte(dscp)), DSCP: strconv.Itoa(dscp), Priority: strconv.Itoa(c.PriorityOf(dscp)),
	})
}
