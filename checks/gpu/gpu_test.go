package gpu_test

import (
	"testing"

	"rocedoc/checks/gpu"
	"rocedoc/host"
	. "rocedoc/internal/checktest"
)

const redirecting = 0x1d

// apart leaves GPU0 on rail 0's root bus and the only NIC on rail 3's.
func apart(h *Host) {
	h.Devices.Value = h.Devices.Value[3:]
	h.PCI.Value = append(h.PCI.Value[:GPU+1], *h.Function(3, RootPort), *h.Function(3, SwitchUp), *h.Function(3, NICBridge), *h.Function(3, NIC))
}

func translate(h *Host) { h.Function(1, GPU).IOMMU.Value = "DMA" }

func desktop(h *Host) {
	h.Unload("nvidia_peermem")
	h.EachRail(func(rail int) { h.Function(rail, GPU).Class = 0x0300 })
}

func TestFixtures(t *testing.T) {
	Run(t, gpu.Checks(), Suite{
		"gpu.present": {
			{Name: "a console chip", Change: func(h *Host) {
				h.Keep(1)
				chip := h.Function(0, GPU)
				chip.Class, chip.Vendor, chip.Driver.Value = 0x0300, 0x1002, "radeon"
			}, Want: "skip gpu.none"},
			{Name: "Soft-RoCE beside a GPU", Change: func(h *Host) { pci := h.PCI.Value[:GPU+1]; h.SoftRoCE(); h.PCI.Value = pci }, Want: "skip gpu.no-nic"},
			{Name: "no PCI", Change: func(h *Host) { Unseen(&h.PCI, host.Unread) }, Want: "unknown gpu.pci-unknown"},
		},
		"gpu.distance": {
			{Name: "the NIC on the other socket", Change: apart, Want: "warn gpu.cross-numa", Says: "from NUMA node 0 to 1"},
			{Name: "one NIC for two sockets", Change: func(h *Host) { h.Devices.Value = h.Devices.Value[:1] }, Want: "info gpu.cross-numa"},
			{Name: "the near NICs excluded", Change: func(h *Host) { apart(h); h.Selection.LeftOut = []string{"0000:14:00.0"} }, Want: "info gpu.cross-numa"},
			{Name: "same socket", Change: func(h *Host) { h.Devices.Value = h.Devices.Value[1:] }, Want: "info gpu.through-cpu", Says: "NODE"},
			{Name: "paired", Want: "pass gpu.near", Says: "GPU0 to mlx5_0 is PIX"},
			{Name: "VM", Change: func(h *Host) { apart(h); h.System.Virtual.Value = true }, Want: "skip gpu.virtual"},
			{Name: "no NUMA files", Change: func(h *Host) { apart(h); Unseen(&h.Function(0, GPU).NUMA, host.Unread) }, Want: "unknown gpu.distance-unknown"},
		},
		"gpu.acs": {
			{Name: "on the switch", Change: func(h *Host) {
				h.Function(0, GPUBridge).ACS.Value, h.Function(0, NICBridge).ACS.Value = redirecting, redirecting
			}, Want: "fail gpu.acs-redirect", Commands: []string{
				"setpci -s 0000:12:00.0 ECAP_ACS+0x6.w=0000:002c", "setpci -s 0000:12:01.0 ECAP_ACS+0x6.w=0000:002c",
			}},
			{Name: "on the root port above the switch", Change: func(h *Host) { h.Function(0, RootPort).ACS.Value = redirecting }, Want: "pass gpu.acs-off"},
			{Name: "source validation only", Change: func(h *Host) { h.Function(0, NICBridge).ACS.Value = 0x11 }, Want: "pass gpu.acs-off"},
			{Name: "VM", Change: func(h *Host) { h.Function(0, NICBridge).ACS.Value, h.System.Virtual.Value = redirecting, true }, Want: "skip gpu.acs-virtual"},
			{Name: "not root", Change: func(h *Host) { Unseen(&h.Function(0, NICBridge).ACS, host.Denied) }, Want: "unknown gpu.acs-unknown", Says: "needs root"},
		},
		"gpu.iommu": {
			{Name: "translating", Change: translate, Want: "warn gpu.iommu-translating"},
			{Name: "translating for a desktop GPU", Change: func(h *Host) { translate(h); desktop(h) }, Want: "info gpu.iommu-translating"},
			{Name: "Arm", Change: func(h *Host) { translate(h); h.System.IOMMUs.Value = []string{"smmu3.0x0000000005000000"} }, Want: "info gpu.iommu-expected"},
			{Name: "old kernel", Change: func(h *Host) { Unseen(&h.Function(0, GPU).IOMMU, host.Unsupported) }, Want: "unknown gpu.iommu-unknown"},
		},
		"gpu.memory": {
			{Name: "closed driver without peermem", Change: func(h *Host) { h.Unload("nvidia_peermem") }, Want: "warn gpu.no-peer-memory", Commands: []string{"modprobe nvidia-peermem"}},
			{Name: "old kernel", Change: func(h *Host) {
				h.Unload("nvidia_peermem")
				Unseen(&h.System.GPUDriver, host.Unread)
				h.System.Kernel.Value = "5.4.0-150"
			}, Want: "warn gpu.no-peer-memory"},
			{Name: "open driver", Change: func(h *Host) {
				h.Unload("nvidia_peermem")
				h.System.GPUDriver.Value = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64"
			}, Want: "info gpu.dmabuf-only"},
			{Name: "AMD's client", Change: func(h *Host) {
				h.Keep(1)
				h.Function(0, GPU).Vendor = 0x1002
				h.System.PeerMemory = host.Seen([]string{"amdkfd"}, "")
			}, Want: "pass gpu.peer-memory", Says: "amdkfd"},
			{Name: "no module list", Change: func(h *Host) { Unseen(&h.System.Modules, host.Unread) }, Want: "unknown gpu.memory-unknown"},
		},
	})
}
