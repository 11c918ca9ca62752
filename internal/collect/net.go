package collect

import (
	"errors"
	"io/fs"
	"net/netip"
	"slices"

	"rocedoc/host"
	"rocedoc/internal/kernel"
	"rocedoc/internal/sysfs"
)

func (c *collector) network(reads *batch, devicesRead <-chan struct{}) {
	var network host.Fact[kernel.Network]
	if c.live {
		network = observe(c, "rtnetlink", func(string) (kernel.Network, error) { return kernel.ReadNetwork() })
	}
	netdevs := holding(slices.Clone(network.Value.Netdevs), network)
	routing := &c.snapshot.Routing
	if network.Known() {
		gather(reads, &routing.Routes, "rtnetlink routes", func(string) ([]host.Route, error) { return network.Value.Routes() })
		gather(reads, &routing.Rules, "rtnetlink rules", func(string) ([]host.Rule, error) { return kernel.Rules() })
		if c.Peer.IsValid() {
			gather(reads, &routing.Neighbours, "rtnetlink neighbours", func(string) ([]host.Neighbour, error) { return network.Value.Neighbours() })
		}
	} else {
		netdevs = observe(c, sysfs.NetDir, func(string) ([]host.Netdev, error) { return c.Root.Netdevs() })
		c.update(func() { routing.MainOnly, routing.Lookups = true, holding([]host.Lookup(nil), network) })
		gather(reads, &routing.Routes, "/proc/net/route", c.Root.MainRoutes)
	}
	for i := range netdevs.Value {
		if netdev := &netdevs.Value[i]; netdev.Kind == "" {
			netdev.PCI = c.Root.PCIAddress(sysfs.NetDir + "/" + netdev.Name + "/device")
		}
	}
	c.update(func() { c.snapshot.Netdevs = netdevs })
	for i := range netdevs.Value {
		c.netdev(reads, &netdevs.Value[i])
	}

	if network.Known() {
		<-devicesRead
		gather(reads, &routing.Lookups, "rtnetlink route lookup", func(string) ([]host.Lookup, error) { return c.lookups(network.Value) })
	}
}

func (c *collector) netdev(reads *batch, netdev *host.Netdev) {
	name := netdev.Name
	dir := sysfs.NetDir + "/" + name
	if name == "lo" {
		return
	}
	if !netdev.Addresses.Known() || slices.ContainsFunc(netdev.Addresses.Value, func(p netip.Prefix) bool { return p.Addr().Is4() }) {
		gather(reads, &netdev.ARP, sysfs.IPv4ConfDir+"/"+name, func(string) (host.ARPSettings, error) { return c.Root.ARP(name) })
	}
	if netdev.Kind != "" || netdev.PCI != "" && slices.Contains(c.snapshot.Selection.LeftOut, netdev.PCI) {
		return
	}
	c.linkHealth(reads, netdev)
	gather(reads, &netdev.Mbps, dir+"/speed", c.Root.Mbps)
	gather(reads, &netdev.FullDuplex, dir+"/duplex", c.Root.FullDuplex)
	gather(reads, &netdev.LinkUps, dir+"/carrier_up_count", c.Root.Int)
	c.flowControl(reads, netdev)
}

func (c *collector) flowControl(reads *batch, netdev *host.Netdev) {
	name := netdev.Name
	gather(reads, &netdev.ECN, sysfs.NetDir+"/"+name+"/ecn", func(dir string) (host.ECN, error) {
		ecn, err := c.Root.ECN(dir)
		if c.live && errors.Is(err, fs.ErrNotExist) {
			err = errors.ErrUnsupported
		}
		if err == nil {
			dscp, dscpErr := c.Root.Int(dir + "/roce_np/cnp_dscp")
			ecn.CNPDSCP = sysfs.FactOf(c.origin, dir+"/roce_np/cnp_dscp", dscp&63, dscpErr)
		}
		return ecn, err
	})
	if c.live {
		gather(reads, &netdev.DCB, "dcbnl "+name, func(string) (host.DCB, error) { return kernel.DCB(name) })
		gather(reads, &netdev.Pause, "ethtool "+name, func(string) (host.Pause, error) { return kernel.Pause(name) })
	}
}

// lookups asks for the path from each address that has a GID.
func (c *collector) lookups(network kernel.Network) ([]host.Lookup, error) {
	type source struct {
		address netip.Addr
		netdev  string
	}
	withGID := map[source]bool{}
	for i := range c.snapshot.Devices.Value {
		for _, port := range c.snapshot.Devices.Value[i].Ports {
			for _, entry := range port.GIDs.Value.Entries {
				withGID[source{entry.Address, entry.Netdev}] = true
			}
		}
	}
	var lookups []host.Lookup
	for _, netdev := range network.Netdevs {
		for _, own := range netdev.Addresses.Value {
			if !withGID[source{own.Addr(), netdev.Name}] || own.Addr().Is6() && own.Addr().IsLinkLocalUnicast() {
				continue
			}
			for _, to := range []netip.Addr{c.Peer, strangerInSharedSubnet(network.Netdevs, netdev.Name, own)} {
				if !to.IsValid() || to.Is4() != own.Addr().Is4() {
					continue
				}
				lookup, err := network.Lookup(own.Addr(), netdev.Name, to)
				if err != nil {
					return nil, err
				}
				lookups = append(lookups, lookup)
			}
		}
	}
	return lookups, nil
}

// strangerInSharedSubnet picks an address that is not this host's, if another interface is in the same subnet.
func strangerInSharedSubnet(netdevs []host.Netdev, netdev string, own netip.Prefix) netip.Addr {
	var shared netip.Prefix
	local := map[netip.Addr]bool{}
	for i := range netdevs {
		for _, prefix := range netdevs[i].Addresses.Value {
			if !prefix.Overlaps(own) {
				continue
			}
			local[prefix.Addr()] = true
			if netdevs[i].Name != netdev && !prefix.IsSingleIP() && prefix.Bits() > shared.Bits() {
				shared = prefix
			}
		}
	}
	if !shared.IsValid() {
		return netip.Addr{}
	}
	if own.Bits() > shared.Bits() {
		shared = own
	}
	for candidate := shared.Masked().Addr().Next(); shared.Contains(candidate); candidate = candidate.Next() {
		if !local[candidate] {
			return candidate
		}
	}
	return netip.Addr{}
}
