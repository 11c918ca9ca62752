package derive

import "cmp"

var portsBySlot = PortsBy(func(p *Port) string {
	if p.NIC == nil || p.PF != nil {
		return ""
	}
	return Slot(p.NIC.Address)
})

// Parent is the port of a VF's physical function, or nil. Under hardware bonding one port stands for both of a
// card's functions.
func (p *Port) Parent() (parent *Port) {
	if p.PF == nil {
		return nil
	}
	for _, port := range portsBySlot.Of(p.Host)[Slot(p.PF.Address)] {
		if port.NIC == p.PF && port.Number == p.Number {
			return port
		}
		if port.NIC == p.PF || parent == nil && port.Bond() != nil {
			parent = port
		}
	}
	return parent
}

// Wire is the port whose bandwidth this one uses: its Parent, or else itself.
func (p *Port) Wire() *Port { return cmp.Or(p.Parent(), p) }

var portsByParent = PortsBy((*Port).Parent)

// VFs lists the ports whose Parent this is.
func (p *Port) VFs() []*Port { return portsByParent.Of(p.Host)[p] }
