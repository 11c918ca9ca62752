package qos

import (
	"fmt"
	"slices"
	"strconv"

	"rocedoc/checks"
	"rocedoc/host"
	"rocedoc/internal/derive"
	"rocedoc/internal/safetext"
	"rocedoc/internal/units"
	"rocedoc/profiles"
)

// buffer follows the priority to the memory that holds its packets while a pause takes effect.
func buffer(c derive.Chain) checks.Finding {
	priority, buffers := c.LikelyPriority(), c.Netdev.DCB.Value.Buffers
	// Most drivers size their buffers themselves and show nothing.
	if !c.PFC.Value.Has(priority) || buffers.State == host.Unsupported {
		return checks.Finding{}
	}
	if !buffers.Known() {
		return checks.CannotSee("qos.buffer-unknown", "the receive buffers", buffers, show("buffer", c))
	}
	own := int(buffers.Value.Of[priority] & 7)
	size := uint64(buffers.Value.Bytes[own])
	var lossy host.Priorities
	for other, used := range buffers.Value.Of {
		if int(used) == own && !c.PFC.Value.Has(other) {
			lossy |= 1 << other
		}
	}
	finding := checks.Pass.Finding("qos.buffer-ok", "Priority %d has receive buffer %d, of %s", priority, own, units.Bytes(size))
	switch {
	case buffers.Value.Bytes == [8]uint32{}:
		finding = checks.Unknown.Finding("qos.buffer-unknown", "The driver shows no buffer sizes")
	case size == 0:
		largest := slices.Index(buffers.Value.Bytes[:], slices.Max(buffers.Value.Bytes[:]))
		finding = checks.Fail.Finding("qos.buffer-empty", "Priority %d uses receive buffer %d, which has no memory", priority, own).
			Mend("assign-buffer", profiles.Values{Priority: strconv.Itoa(priority), Value: strconv.Itoa(largest)})
	case lossy != 0:
		finding = checks.Info.Finding("qos.buffer-shared", "Priority %d shares its receive buffer of %s with %s", priority, units.Bytes(size), lossy)
	}
	return finding.Saw(buffers.Source, fmt.Sprintf("prio-buffer %v, buffer-size %v", buffers.Value.Of, buffers.Value.Bytes), show("buffer", c))
}

func firstCNPClass(p *derive.Port) host.Fact[int] {
	if chains := p.Chains(); len(chains) > 0 {
		return chains[0].Netdev.ECN.Value.CNPDSCP
	}
	return host.Fact[int]{}
}

// cnp follows the class of the congestion notifications, which must not wait behind the traffic that they slow.
func cnp(c derive.Chain) checks.Finding {
	data, dscp := c.LikelyPriority(), c.Netdev.ECN.Value.CNPDSCP
	if !c.Netdev.ECN.Value.Notifies.Has(data) {
		return checks.Finding{}
	}
	verify := safetext.Command("cat /sys/class/net/%s/ecn/roce_np/cnp_dscp", c.Netdev.Name)
	if !dscp.Known() {
		return checks.CannotSee("qos.cnp-unknown", "the class of the CNPs", dscp, verify)
	}
	priority := c.PriorityOf(dscp.Value)
	finding := checks.Pass.Finding("qos.cnp-ok", "CNPs carry DSCP %d, apart from the data", dscp.Value)
	switch usual, siblings := derive.SiblingsAgree(c.Port, firstCNPClass); {
	case siblings > 0 && usual != dscp.Value:
		finding = checks.Warn.Finding("qos.cnp-differs", "CNPs carry DSCP %d on %s, but %d on its %d siblings", dscp.Value, c.Netdev.Name, usual, siblings).
			Mend("set-cnp-dscp", profiles.Values{DSCP: strconv.Itoa(usual)})
	case c.Trust != derive.TrustDSCP:
		finding.Summary = fmt.Sprintf("CNPs carry DSCP %d", dscp.Value)
	case priority == data:
		finding = checks.Info.Finding("qos.cnp-with-data", "CNPs carry DSCP %d and queue with the data on priority %d", dscp.Value, data)
		if usual := c.Port.Profile.QoS.CNPDSCP; usual != 0 && c.PriorityOf(usual) != data {
			finding = finding.Mend("set-cnp-dscp", profiles.Values{DSCP: strconv.Itoa(usual)})
		}
	case starved(c, priority):
		finding = checks.Warn.Finding("qos.cnp-starved", "CNPs use priority %d, whose queue has an ETS share of 0%%", priority).
			Mend("unstarve-queue", profiles.Values{Value: strconv.Itoa(queueOf(c, priority))})
	}
	return finding.Saw(dscp.Source, strconv.Itoa(dscp.Value), verify)
}

// advertised holds the port against what the switch says of itself over DCBX.
func advertised(c derive.Chain) checks.Finding {
	dcb := c.Netdev.DCB.Value
	if !dcb.SwitchPFC.Known() {
		return checks.Finding{}
	}
	verify := safetext.Command("lldptool -t -n -i %s", c.Netdev.Name)
	if !c.PFC.Known() {
		return checks.CannotSee("qos.switch-unknown", "the port's own PFC, to hold it against the switch's", c.PFC, verify)
	}
	theirs, priority := dcb.SwitchPFC.Value, c.LikelyPriority()
	finding := checks.Pass.Finding("qos.switch-agrees", "The switch advertises PFC on %s, which suits this port", theirs)
	switch {
	case c.PFC.Value.Has(priority) && !theirs.Has(priority):
		finding = checks.Fail.Finding("qos.switch-pfc-differs", "PFC protects priority %d on %s, but the switch advertises it on %s", priority, c.Netdev.Name, theirs).
			Mend("agree-with-switch", onPriority(priority)).On(checks.Fabric)
	case c.PFC.Value == 0 && theirs != 0:
		finding = checks.Warn.Finding("qos.switch-pfc-differs", "PFC is off on %s, but the switch advertises it on %s", c.Netdev.Name, theirs)
		for _, wanted := range theirs.List() {
			finding = finding.Mend("enable-pfc", onPriority(wanted))
		}
	default:
		for _, entry := range dcb.SwitchDSCPMap {
			if c.Trust == derive.TrustDSCP && entry.DSCP == c.Class.DSCP() && entry.Priority != c.Priority && c.Class.Origin != derive.ClassUnset {
				finding = checks.Warn.Finding("qos.switch-map-differs", "DSCP %d is priority %d on %s, but the switch advertises %d", entry.DSCP, c.Priority, c.Netdev.Name, entry.Priority).
					Mend("agree-with-switch", onPriority(priority)).On(checks.Fabric)
			}
		}
	}
	return sawPFC(finding, c).Saw(dcb.SwitchPFC.Source, "the switch has PFC on "+theirs.String(), verify)
}
