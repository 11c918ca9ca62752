package gpu

import (
	"fmt"
	"slices"
	"strings"

	"rocedoc/checks"
	"rocedoc/host"
	"rocedoc/internal/derive"
	"rocedoc/internal/safetext"
	"rocedoc/internal/units"
	"rocedoc/profiles"
)

// acs judges only the switch ports between a GPU and its nearest NICs. Traffic that crosses the CPU passes the
// root complex anyway, and redirect on any other bridge is not in its way.
func acs(h *derive.Host) []checks.Finding {
	if h.IsVirtual() {
		return []checks.Finding{checks.Skip.Finding("gpu.acs-virtual", "A VM needs ACS, and only the hypervisor can see the real setting")}
	}
	var findings []checks.Finding
	for _, gpu := range h.GPUs {
		if gpu.Distance > derive.PXB {
			continue
		}
		var between []*host.PCIDevice
		for _, port := range gpu.Nearest {
			_, crossed := h.Between(gpu.PCIDevice, port.NIC)
			for _, bridge := range crossed {
				if !slices.Contains(between, bridge) {
					between = append(between, bridge)
				}
			}
		}
		findings = append(findings, judgeBridges(h, gpu, between).About(gpu.Name, gpu.Profile))
	}
	return findings
}

func judgeBridges(h *derive.Host, gpu *derive.GPU, bridges []*host.PCIDevice) checks.Finding {
	pair := gpu.Name + " and " + gpu.Nearest[0].Device.Name
	clean := checks.Pass.Finding("gpu.acs-off", "No bridge between %s redirects", pair)
	redirect := checks.Info.Finding("gpu.acs-redirect", "")
	var redirecting []string
	var unseen checks.Finding
	for _, bridge := range bridges {
		control := bridge.ACS
		verify := safetext.Command("lspci -vvv -s %s | grep ACSCtl", bridge.Address)
		seen := fmt.Sprintf("ACSCtl 0x%04x", uint16(control.Value))
		switch {
		case control.State == host.Absent:
			clean = clean.Saw(control.Source, "no ACS capability", verify)
		case !control.Known():
			unseen = checks.CannotSee("gpu.acs-unknown", "ACS between "+pair, control, verify)
		case control.Value.Redirects():
			redirecting = append(redirecting, bridge.Address)
			redirect = redirect.Saw(control.Source, seen+": redirect on", verify).Mend("clear-acs", profiles.Values{PCI: bridge.Address})
		default:
			clean = clean.Saw(control.Source, seen, verify)
		}
	}
	switch {
	case len(redirecting) > 0:
		if alarm(h) == checks.Warn {
			redirect.Status = checks.Fail
		}
		redirect.Summary = fmt.Sprintf("ACS on %s sends traffic between %s through the CPU", units.List(redirecting), pair)
		return redirect
	case unseen.ID != "":
		return unseen
	}
	return clean
}

func iommu(h *derive.Host) []checks.Finding {
	var devices []*host.PCIDevice
	for _, gpu := range h.GPUs {
		devices = append(devices, gpu.PCIDevice)
		for _, port := range gpu.Nearest {
			devices = append(devices, port.NIC)
		}
	}
	show := func(device *host.PCIDevice) string {
		return safetext.Command("cat /sys/bus/pci/devices/%s/iommu_group/type", device.Address)
	}
	noIOMMU := h.System.IOMMUs.Known() && len(h.System.IOMMUs.Value) == 0
	finding := checks.Pass.Finding("gpu.iommu-off", "No IOMMU stands between the GPUs and the NICs").Saw(h.System.IOMMUs.Source, "none in use", show(devices[0]))
	for _, device := range devices {
		switch mode := device.IOMMU; {
		case strings.HasPrefix(mode.Value, "DMA"):
			return []checks.Finding{translating(h, device).Saw(mode.Source, mode.Value, show(device))}
		case mode.State == host.Absent || !mode.Known() && noIOMMU:
		case !mode.Known():
			finding = checks.CannotSee("gpu.iommu-unknown", "the IOMMU mode", mode, show(device))
		case finding.Status == checks.Pass:
			finding = checks.Pass.Finding("gpu.iommu-off", "The IOMMU does not translate for the GPUs or the NICs").Saw(mode.Source, mode.Value, show(device))
		}
	}
	return []checks.Finding{finding}
}

func translating(h *derive.Host, device *host.PCIDevice) checks.Finding {
	// Arm servers with GPUs are built to run with their SMMU translating.
	arm := slices.ContainsFunc(h.System.IOMMUs.Value, func(name string) bool { return strings.HasPrefix(name, "smmu") })
	if h.IsVirtual() || arm {
		return checks.Info.Finding("gpu.iommu-expected", "The IOMMU translates, which is usual on this kind of host")
	}
	return alarm(h).Finding("gpu.iommu-translating", "The IOMMU translates DMA for %s (%s)", device.Address, device.IOMMU.Value).
		Mend("iommu-passthrough", profiles.Values{})
}
