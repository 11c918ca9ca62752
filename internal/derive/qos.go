package derive

import (
	"slices"

	"rocedoc/host"
)

// ClassOrigin says who chose a traffic class.
type ClassOrigin int

// The origins of a Class, in rising order of precedence.
const (
	// ClassUnset means that nothing chose one, so programs send 0.
	ClassUnset ClassOrigin = iota
	ClassFromCM
	ClassFromJob
	// ClassForced is the driver's override, which beats the program's own value.
	ClassForced
)

// Class is the traffic-class byte that RoCE packets will carry.
type Class struct {
	Byte   uint8
	Origin ClassOrigin
	// Setting is the variable or file that holds it, or that would.
	Setting string
	Source  string
}

// DSCP is the upper six bits.
func (c Class) DSCP() int { return int(c.Byte >> 2) }

// ClassByte is the byte to configure for a DSCP, with the ECN bits saying that the sender can slow down.
func ClassByte(dscp int) int { return dscp<<2 | 0b10 }

// Class works out the port's traffic class.
func (p *Port) Class() Class {
	if p.ForcedClass.Known() {
		return Class{Byte: p.ForcedClass.Value, Origin: ClassForced, Setting: "traffic_class", Source: p.ForcedClass.Source}
	}
	setting := "NCCL_IB_TC"
	if p.Host.Job() == "UCX" {
		setting = "UCX_IB_TRAFFIC_CLASS"
	}
	if variable, set := p.Host.Variable(setting); set && p.Host.Job() != "" {
		if value, ok := Integer(variable); ok && value >= 0 {
			return Class{Byte: uint8(value), Origin: ClassFromJob, Setting: setting, Source: variable.Source}
		}
	}
	// NCCL and UCX connect their queue pairs themselves, so rdma_cm's default does not reach them.
	if p.Host.Job() == "" && p.CMClass.Value != 0 {
		return Class{Byte: p.CMClass.Value, Origin: ClassFromCM, Setting: "default_roce_tos", Source: p.CMClass.Source}
	}
	return Class{Setting: setting}
}

// Trust is the header field from which a port takes a packet's priority.
type Trust string

// The trust modes.
const (
	TrustUnknown Trust = ""
	TrustDSCP    Trust = "dscp"
	TrustPCP     Trust = "pcp"
)

// Chain follows the traffic class through one physical port's settings.
type Chain struct {
	Port   *Port
	Netdev *host.Netdev
	Class  Class
	Trust  Trust
	// PFC is not Known when the driver's answer proves nothing.
	PFC host.Fact[host.Priorities]
	// Priority is -1 when it cannot be worked out.
	Priority int
	// Tagged is set when the traffic leaves through a VLAN, so its frames carry a PCP field.
	Tagged bool
	// ServiceLevel is the variable that picks the priority under PCP trust.
	ServiceLevel string
}

// Chains returns one chain for each of the port's cables.
func (p *Port) Chains() []Chain {
	var chains []Chain
	for _, netdev := range p.Physical {
		chains = append(chains, p.chain(netdev))
	}
	return chains
}

func (p *Port) chain(netdev *host.Netdev) Chain {
	dcb := netdev.DCB.Value
	chain := Chain{Port: p, Netdev: netdev, Class: p.Class(), PFC: dcb.PFC, Priority: -1, ServiceLevel: "NCCL_IB_SL"}
	if p.Host.Job() == "UCX" {
		chain.ServiceLevel = "UCX_IB_SL"
	}
	chain.Tagged = slices.ContainsFunc(reach(p.Interface(), p.Host.lowers), func(n *host.Netdev) bool { return n.Kind == "vlan" })
	if !netdev.DCB.Known() {
		chain.PFC = host.Fact[host.Priorities]{State: netdev.DCB.State, Source: netdev.DCB.Source, Detail: netdev.DCB.Detail}
		return chain
	}
	if chain.PFC.Known() && chain.PFC.Value == 0 && !p.Profile.QoS.EmptyMeansOff {
		chain.PFC.State, chain.PFC.Detail = host.Failed, "reads as off, which this driver may also say of settings made in firmware"
	}
	switch {
	case len(dcb.DSCPMap) > 0:
		chain.Trust, chain.Priority = TrustDSCP, chain.PriorityOf(chain.Class.DSCP())
	case p.Profile.QoS.EmptyMeansOff:
		chain.Trust = TrustPCP
		if variable, set := p.Host.Variable(chain.ServiceLevel); set {
			level, _ := Integer(variable)
			chain.Priority = max(level, 0) & 7
		} else if chain.Class.Origin != ClassFromCM || !chain.Tagged {
			// rdma_cm takes its priority from the VLAN's egress map, which is not read.
			chain.Priority = 0
		}
	}
	return chain
}

// PriorityOf maps a DSCP as the port would under DSCP trust.
func (c Chain) PriorityOf(dscp int) int {
	priority := 0
	if c.Port.Profile.QoS.UnmappedByTopBits {
		priority = dscp / 8
	}
	// Of several entries for one DSCP, the kernel hands drivers the highest, which is the last here.
	for _, entry := range c.Netdev.DCB.Value.DSCPMap {
		if entry.DSCP == dscp {
			priority = entry.Priority
		}
	}
	return priority
}

// Protected reports whether the traffic lands on a priority with PFC.
func (c Chain) Protected() bool { return c.Priority >= 0 && c.PFC.Value.Has(c.Priority) }

// LosslessPriority is the priority meant for RoCE: the vendor's usual one unless PFC is on only elsewhere.
func (c Chain) LosslessPriority() int {
	if usual := c.Port.Profile.QoS.Priority; c.PFC.Value == 0 || c.PFC.Value.Has(usual) {
		return usual
	}
	return c.PFC.Value.List()[0]
}

// LosslessDSCP finds a DSCP that the port's map sends to a priority with PFC. It prefers the value that the
// user typed, in case that was a DSCP where the whole byte belongs, and then the vendor's usual one.
func (c Chain) LosslessDSCP() (dscp int, found bool) {
	mapped := func(dscp int) bool {
		return slices.ContainsFunc(c.Netdev.DCB.Value.DSCPMap, func(entry host.DSCPEntry) bool { return entry.DSCP == dscp })
	}
	var candidates []int
	if typed := int(c.Class.Byte); c.Class.Origin != ClassUnset && mapped(typed) {
		candidates = append(candidates, typed)
	}
	candidates = append(candidates, c.Port.Profile.QoS.DSCP)
	// An entry that departs from DSCP/8 was put there on purpose.
	for _, deliberate := range []bool{true, false} {
		for _, entry := range c.Netdev.DCB.Value.DSCPMap {
			if (entry.Priority != entry.DSCP/8) == deliberate {
				candidates = append(candidates, entry.DSCP)
			}
		}
	}
	for _, candidate := range candidates {
		if c.PFC.Value.Has(c.PriorityOf(candidate)) {
			return candidate, true
		}
	}
	return 0, false
}

// LikelyPriority is Priority when a class was chosen and the chain is visible, and the best guess otherwise.
func (c Chain) LikelyPriority() int {
	switch {
	case c.Priority >= 0 && (c.Class.Origin != ClassUnset || c.PFC.Value == 0):
		return c.Priority
	case c.Class.Origin != ClassUnset:
		return c.Class.DSCP() / 8
	default:
		return c.LosslessPriority()
	}
}

// Fabric says which congestion design the working ports' own settings point to, or "" if they do not show.
func (h *Host) Fabric() string {
	fabric := ""
	for _, port := range h.working {
		for _, chain := range port.Chains() {
			ecn := chain.Netdev.ECN.Value.Reacts.Has(chain.LikelyPriority())
			switch {
			case chain.PFC.Value != 0 && ecn:
				return "PFC+ECN"
			case chain.PFC.Value != 0:
				fabric = "PFC"
			case chain.PFC.Known() && fabric == "":
				fabric = "no PFC"
			}
		}
	}
	return fabric
}
