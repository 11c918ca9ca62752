package host

import (
	"net/netip"
	"time"
)

// Origin says what a snapshot was taken from.
type Origin string

// The origins of a Snapshot.
const (
	Live Origin = "live"
	// Tree is a saved copy of /sys, /proc, /etc and /dev.
	Tree Origin = "tree"
	// Sample is an invented host. Every output says so.
	Sample Origin = "sample"
)

// Snapshot is everything known about one host at one moment.
type Snapshot struct {
	Origin Origin    `json:"origin"`
	Name   string    `json:"name"`
	Taken  time.Time `json:"taken"`
	// Reading names the sources that have not answered yet. It is empty in a finished snapshot.
	Reading []string `json:"-"`

	Selection Selection         `json:"selection,omitzero"`
	Devices   Fact[[]Device]    `json:"devices"`
	Netdevs   Fact[[]Netdev]    `json:"netdevs"`
	PCI       Fact[[]PCIDevice] `json:"pci"`
	// NICsOnly is set when PCI holds just the RDMA devices' branches, because the list of the bus was not saved.
	NICsOnly bool    `json:"nics_only,omitempty"`
	Routing  Routing `json:"routing"`
	System   System  `json:"system"`
	Process  Process `json:"process"`

	// Peer is the address that the user asked about, if any.
	Peer netip.Addr `json:"peer,omitzero"`
	// Counters holds what changed while the ports were watched.
	Counters []PortCounters `json:"counters,omitempty"`
	// Burst is the test against other hosts, if one was run.
	Burst *Burst `json:"burst,omitempty"`
}

// Selection records how the user narrowed the RDMA devices.
type Selection struct {
	// Named is set when the user listed the devices to use, so none of them can be passed over as unused.
	Named bool `json:"named,omitempty"`
	// LeftOut lists the PCI addresses of devices that exist but were not read.
	LeftOut []string `json:"left_out,omitempty"`
}

// System describes the kernel and the machine.
type System struct {
	Kernel Fact[string] `json:"kernel"` // /proc/sys/kernel/osrelease
	// Distribution holds ID and then ID_LIKE from /etc/os-release.
	Distribution Fact[[]string] `json:"distribution"`
	Modules      Fact[[]string] `json:"modules"` // /sys/module, /proc/modules
	Virtual      Fact[bool]     `json:"virtual"` // the hypervisor flag in /proc/cpuinfo, or DMI
	IOMMUs       Fact[[]string] `json:"iommus"`  // /sys/class/iommu
	// PeerMemory lists the clients under /sys/kernel/mm/memory_peers and its older locations.
	PeerMemory Fact[[]string] `json:"peer_memory"`
	// GPUDriver is the first line of /proc/driver/nvidia/version.
	GPUDriver Fact[string] `json:"gpu_driver"`
}

// Unlimited is the value of a resource limit that has none.
const Unlimited = ^uint64(0)

// Limit is a resource limit in bytes.
type Limit struct {
	Soft uint64 `json:"soft"`
	Hard uint64 `json:"hard"`
}

// Variable is one environment variable.
type Variable struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

// Process is the view of the process whose RDMA use is judged.
type Process struct {
	Memlock Fact[Limit] `json:"memlock"` // /proc/PID/limits
	// IPCLock is CAP_IPC_LOCK in the initial user namespace, which lifts the memlock limit.
	IPCLock Fact[bool] `json:"ipc_lock"`
	// Env holds only the variables of RDMA libraries.
	Env []Variable `json:"env,omitempty"`

	VerbsLibrary Fact[string] `json:"verbs_library"`
	// ProviderFiles names the provider libraries installed, such as "mlx5".
	ProviderFiles Fact[[]string] `json:"provider_files"`
	// ProvidersListed names the providers that libibverbs is told to load (/etc/libibverbs.d).
	ProvidersListed Fact[[]string] `json:"providers_listed"`
	// CMNode is /dev/infiniband/rdma_cm.
	CMNode Fact[Node] `json:"cm_node"`
}

// Node is a character device as the judged process finds it.
type Node struct {
	// Usable is false when the process may not open the node for reading and writing.
	Usable bool `json:"usable"`
}
