package collect

import (
	"path"

	"rocedoc/host"
	"rocedoc/internal/jobenv"
	"rocedoc/internal/sysfs"
)

func (c *collector) gpuFacts(reads *batch) {
	facts := &c.snapshot.System.GPUFacts
	gather(reads, &facts.IOMMUOptions, "/proc/cmdline", c.Root.IOMMUOptions)
	// The kernel takes a tenth of a second to list its symbols, so they are read only where nothing else tells.
	if c.Root.IsTree() || c.Root.Exists("/sys/module/amdgpu") && !c.Root.Exists("/sys/kernel/mm/memory_peers/amdkfd") {
		gather(reads, &facts.PeerMemoryAPI, "/proc/kallsyms", c.Root.PeerMemoryAPI)
	}
	var env []host.Variable
	if c.live {
		env = jobenv.FromEnviron(c.Environ, "env")
	}
	c.topologyFile(reads, c.Root, env)
}

// topologyFile reads the file that NCCL would, in the job's own view of the file system.
func (c *collector) topologyFile(reads *batch, root *sysfs.Root, env []host.Variable) {
	name := host.DefaultTopologyFile
	for _, variable := range env {
		if variable.Name == "NCCL_TOPO_FILE" {
			name = variable.Value
		}
	}
	// A relative name depends on where the job starts.
	if path.IsAbs(name) {
		gather(reads, &c.snapshot.System.TopologyFile, name, root.TopologyFile)
	}
}
