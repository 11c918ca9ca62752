package link

import (
	"fmt"
	"net/netip"
	"slices"

	"rocedoc/checks"
	"rocedoc/host"
	"rocedoc/internal/derive"
	"rocedoc/internal/safetext"
	"rocedoc/internal/units"
	"rocedoc/profiles"
)

func device(h *derive.Host) []checks.Finding {
	// The folder appears with ib_core, so a tree without that module shows that there is no device.
	noRDMACore := h.Devices.State == host.Unread && h.System.Modules.Known() && !h.HasModule("ib_core")
	if !h.Devices.Known() && h.Devices.State != host.Absent && !noRDMACore {
		return []checks.Finding{checks.CannotSee("link.device-unknown", "the RDMA devices", h.Devices, "rdma link").Final()}
	}
	idle := idleNICs(h)
	if len(h.Devices.Value) == 0 {
		return whyNoDevice(h, idle)
	}
	var names []string
	for _, device := range h.Devices.Value {
		names = append(names, device.Name)
	}
	findings := []checks.Finding{
		checks.Pass.Finding("link.device-present", "%s: %s", units.Count(len(names), "RDMA device"), units.List(names)).
			Saw(h.Devices.Source, units.List(names), "rdma link"),
	}
	for _, nic := range idle {
		finding := explainIdle(h, nic)
		// Beside working devices this is usually a choice: a management NIC with RoCE left off.
		finding.Status = checks.Info
		findings = append(findings, finding)
	}
	return findings
}

// idleNICs lists the NICs that could do RDMA and have no RDMA device.
func idleNICs(h *derive.Host) []*host.PCIDevice {
	served := map[string]bool{}
	for _, address := range h.Selection.LeftOut {
		served[derive.Slot(address)] = true
	}
	for _, device := range h.Devices.Value {
		// By slot, because hardware bonding leaves the card's second function without a device.
		served[derive.Slot(device.PCI)] = true
	}
	var idle []*host.PCIDevice
	for i := range h.PCI.Value {
		nic := &h.PCI.Value[i]
		// A VF whose PF is visible is usually handed to a VM or pod.
		if nic.IsNetwork() && !served[derive.Slot(nic.Address)] && nic.PhysicalFunction == "" && h.Profiles.ListingModel(nic) != nil {
			idle = append(idle, nic)
		}
	}
	return idle
}

func whyNoDevice(h *derive.Host, idle []*host.PCIDevice) []checks.Finding {
	var findings []checks.Finding
	for _, nic := range idle {
		findings = append(findings, explainIdle(h, nic))
	}
	if len(findings) > 0 {
		return findings
	}
	software := h.Profiles.ForSoftware()
	if netdev := firstAddressed(h); netdev != "" && h.HasModule(software.Stack.Module) {
		return []checks.Finding{
			checks.Fail.Finding("link.soft-device-missing", "%s is loaded, but no interface has a Soft-RoCE device", software.Stack.Module).
				Saw(h.Devices.Source, "no devices", "rdma link").
				Mend("add-soft-device", profiles.Values{Netdev: netdev}).About(checks.HostSubject, software),
		}
	}
	summary := "No RDMA device, and no NIC that a profile knows as able to do RoCE"
	if !h.PCI.Known() {
		summary = "No RDMA device, and no PCI bus to look for a NIC on"
	}
	return []checks.Finding{
		checks.Fail.Finding("link.no-device", "%s", summary).Saw(h.Devices.Source, "no devices", "rdma link").Mend("find-nic", profiles.Values{}),
	}
}

func firstAddressed(h *derive.Host) string {
	for _, netdev := range h.Netdevs.Value {
		if slices.ContainsFunc(netdev.Addresses.Value, func(p netip.Prefix) bool { return p.Addr().IsGlobalUnicast() }) {
			return netdev.Name
		}
	}
	return ""
}

func explainIdle(h *derive.Host, nic *host.PCIDevice) checks.Finding {
	profile := h.Profiles.ListingModel(nic)
	model, _ := profile.Model(nic.Device)
	card := fmt.Sprintf("%s at %s", model.Name, nic.Address)
	module := profile.Stack.Module
	var finding checks.Finding
	switch ownDriver := slices.Contains(profile.Match.Drivers, nic.Driver.Value); {
	case nic.Driver.Known() && !ownDriver:
		finding = checks.Fail.Finding("link.driver-other", "%s is bound to %s, which offers no RDMA", card, nic.Driver.Value).
			Mend("rebind-driver", profiles.Values{PCI: nic.Address})
	case nic.Driver.State == host.Absent && len(profile.Match.Drivers) > 0:
		driver := profile.Match.Drivers[0]
		finding = checks.Fail.Finding("link.driver-unbound", "%s has no driver bound", card)
		if h.HasModule(driver) {
			finding = finding.Mend("read-probe-log", profiles.Values{PCI: nic.Address})
		} else {
			finding = finding.Mend("load-module", profiles.Values{Module: driver}).Mend("load-module", profiles.Values{Module: module})
		}
	case h.HasModule(module):
		finding = checks.Fail.Finding("link.roce-off", "%s has no RDMA device although %s is loaded", card, module).
			Mend("enable-roce", profiles.Values{PCI: nic.Address})
	case h.System.Modules.Known():
		finding = checks.Fail.Finding("link.module-missing", "%s can do RoCE, but %s is not loaded", card, module).
			Saw(h.System.Modules.Source, "no "+module, safetext.Command("lsmod | grep %s", module)).
			Mend("load-module", profiles.Values{Module: module})
	default:
		finding = checks.Fail.Finding("link.no-device", "%s has no RDMA device; is %s loaded?", card, module).
			Mend("load-module", profiles.Values{Module: module})
	}
	return finding.About(nic.Address, profile).
		Saw("/sys/bus/pci/devices/"+nic.Address, fmt.Sprintf("%04x:%04x", nic.Vendor, nic.Device), safetext.Command("lspci -nnk -s %s", nic.Address))
}

// namespace catches a container that sees the host's RDMA devices and has an interface on none of them.
func namespace(h *derive.Host) []checks.Finding {
	var foreign []string
	for _, port := range h.Ports {
		switch {
		case port.Transport.IsRoCE() && port.Elsewhere() && port.GIDs.Known():
			foreign = append(foreign, port.Name)
		case port.Transport.IsRoCE() || port.Up():
			return nil
		}
	}
	if len(foreign) == 0 {
		return nil
	}
	return []checks.Finding{
		checks.Fail.Finding("link.no-interface", "No interface in this network namespace belongs to %s", units.List(foreign)).
			Saw("RDMA netlink", "no netdev for "+units.List(foreign), "rdma link").Mend("attach-interface", profiles.Values{}),
	}
}

func transport(p *derive.Port) checks.Finding {
	verify := safetext.Command("ibv_devinfo -d %s", p.Device.Name)
	var finding checks.Finding
	switch p.Transport {
	case derive.UnknownTransport:
		return checks.CannotSee("link.transport-unknown", "the link layer", p.LinkLayer, verify).Final()
	case derive.InfiniBand:
		finding = checks.Info.Finding("link.infiniband", "%s is in InfiniBand mode, not RoCE", p.Hardware()).Final()
	case derive.IWARP:
		finding = checks.Info.Finding("link.iwarp", "%s speaks iWARP, not RoCE", p.Hardware()).Final()
	case derive.EFA:
		finding = checks.Info.Finding("link.efa", "This is an Elastic Fabric Adapter, not RoCE").Final()
	case derive.OtherTransport:
		finding = checks.Info.Finding("link.not-roce", "%s has an RDMA transport other than RoCE", p.Hardware()).Final()
	case derive.SoftRoCE:
		finding = checks.Info.Finding("link.soft-roce", "Soft-RoCE: the CPU does the work of a RoCE NIC")
	case derive.RoCE:
		finding = hardwareRoCE(p)
	}
	if p.LinkLayer.Known() {
		finding = finding.Saw(p.LinkLayer.Source, p.LinkLayer.Value, verify)
	}
	if p.Device.NodeType.Known() {
		finding = finding.Saw(p.Device.NodeType.Source, p.Device.NodeType.Value, verify)
	}
	return finding
}

func hardwareRoCE(p *derive.Port) checks.Finding {
	if !p.GIDs.Known() || p.GIDs.Value.Slots > 0 {
		return checks.Pass.Finding("link.roce", "RoCE on %s (%s profile)", p.Hardware(), p.Profile.Name)
	}
	finding := checks.Fail.Finding("link.roce-off", "%s is an Ethernet port with no GID table: RoCE is off", p.Hardware()).
		Saw(p.GIDs.Source, "no slots", safetext.Command("ls %s", p.GIDs.Source)).Mend("enable-roce", profiles.Values{})
	otherHasRDMA := slices.ContainsFunc(p.Host.Ports, func(other *derive.Port) bool { return other.GIDs.Value.Slots > 0 && other.Up() })
	if otherHasRDMA && !p.Host.Selection.Named {
		finding.Status = checks.Info
	}
	return finding.Final()
}
