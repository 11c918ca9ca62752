package gpu

import (
	"fmt"
	"slices"
	"strings"

	"rocedoc/checks"
	"rocedoc/internal/derive"
	"rocedoc/profiles"
)

// peerMemory names the module or client through which NICs reach this vendor's GPUs, or "".
func peerMemory(h *derive.Host, profile *profiles.Profile) string {
	for _, name := range profile.GPU.PeerMemory {
		if h.HasModule(name) || slices.Contains(h.System.PeerMemory.Value, name) {
			return name
		}
	}
	return ""
}

func memory(h *derive.Host) []checks.Finding {
	var findings []checks.Finding
	var judged []*profiles.Profile
	for _, gpu := range h.GPUs {
		if !slices.Contains(judged, gpu.Profile) {
			judged = append(judged, gpu.Profile)
			findings = append(findings, vendorMemory(h, gpu.Profile).About(checks.HostSubject, gpu.Profile))
		}
	}
	return findings
}

// vendorMemory raises an alarm only when both ways are ruled out, since nothing in sysfs shows dma-buf at work.
func vendorMemory(h *derive.Host, profile *profiles.Profile) checks.Finding {
	const verify = "lsmod | grep -i peer; ls /sys/kernel/mm/memory_peers"
	modules := h.System.Modules
	if name := peerMemory(h, profile); name != "" {
		return checks.Pass.Finding("gpu.peer-memory", "%s lets the NICs register GPU memory", name).Saw(modules.Source, name, verify)
	}
	if !modules.Known() {
		return checks.CannotSee("gpu.memory-unknown", "the loaded modules", modules, verify)
	}
	kernel, banner := h.System.Kernel, h.System.GPUDriver
	finding := checks.Info.Finding("gpu.dmabuf-only", "No peer-memory module; GPUDirect works only if the job uses dma-buf")
	switch {
	case profile.GPU.DMABufBanner != "" && banner.Known() && !strings.Contains(banner.Value, profile.GPU.DMABufBanner):
		finding = alarm(h).Finding("gpu.no-peer-memory", "No peer-memory module, and this GPU driver has no dma-buf").
			Saw(banner.Source, banner.Value, "cat "+banner.Source)
	case beforeDMABuf(kernel.Value):
		finding = alarm(h).Finding("gpu.no-peer-memory", "No peer-memory module, and kernel %s is too old for dma-buf", kernel.Value).
			Saw(kernel.Source, kernel.Value, "uname -r")
	}
	return finding.Saw(modules.Source, "none of "+strings.Join(profile.GPU.PeerMemory, ", "), verify).Mend("enable-peer-memory", profiles.Values{})
}

// beforeDMABuf reports a kernel older than 5.12, which added dma-buf registration to the RDMA core. Enterprise
// kernels carry it under older numbers.
func beforeDMABuf(release string) bool {
	var major, minor int
	if _, err := fmt.Sscanf(release, "%d.%d", &major, &minor); err != nil || strings.Contains(release, ".el") && major >= 4 {
		return false
	}
	return major < 5 || major == 5 && minor < 12
}
