package collect

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"rocedoc/host"
	"rocedoc/internal/jobenv"
	"rocedoc/internal/sysfs"
)

func (c *collector) system(reads *batch) {
	system := &c.snapshot.System
	gather(reads, &system.Kernel, "/proc/sys/kernel/osrelease", c.Root.Text)
	gather(reads, &system.Distribution, "/etc/os-release", c.Root.Distribution)
	gather(reads, &system.Modules, "/sys/module", func(string) ([]string, error) { return c.Root.Modules() })
	gather(reads, &system.Virtual, "/proc/cpuinfo", func(string) (bool, error) { return c.Root.Virtual() })
	gather(reads, &system.IOMMUs, "/sys/class/iommu", c.Root.List)
	gather(reads, &system.PeerMemory, "/sys/kernel/mm/memory_peers", func(string) ([]string, error) { return c.Root.PeerMemoryClients() })
	gather(reads, &system.GPUDriver, "/proc/driver/nvidia/version", c.Root.FirstLine)
	c.driverFacts(reads)
	c.gpuFacts(reads)

	const self = "/proc/self"
	process := &c.snapshot.Process
	gather(reads, &process.Memlock, self+"/limits", func(name string) (host.Limit, error) {
		limit, err := c.Root.Memlock(name)
		if c.live && errors.Is(err, fs.ErrNotExist) {
			err = errors.New("/proc is not mounted")
		}
		return limit, err
	})
	gather(reads, &process.IPCLock, self+"/status", func(string) (bool, error) { return c.Root.IPCLock(self) })
	gather(reads, &process.CMNode, sysfs.NodeDir+"/rdma_cm", c.node)
	reads.Go(func() { c.verbsLibrary(reads) })

	name := observe(c, "host name", func(string) (string, error) { return c.hostName() })
	c.update(func() {
		c.snapshot.Name = cmp.Or(name.Value, "unnamed host")
		if c.live {
			process.Env = jobenv.FromEnviron(c.Environ, "env")
		}
	})
}

func (c *collector) hostName() (string, error) {
	if c.live {
		return os.Hostname()
	}
	if name, err := c.Root.FirstLine("/proc/sys/kernel/hostname"); err == nil {
		return name, nil
	}
	return c.Root.FirstLine("/etc/hostname")
}

func (c *collector) verbsLibrary(reads *batch) {
	const configDir = "/etc/libibverbs.d"
	process := &c.snapshot.Process
	if !c.live {
		// Libraries live under /usr, which is no part of a saved tree.
		gather(reads, &process.ProvidersListed, configDir, func(string) ([]string, error) { return c.Root.ProvidersListed([]string{configDir}) })
		return
	}
	libraryPath := filepath.SplitList(c.getenv("LD_LIBRARY_PATH"))
	library := observe(c, "the dynamic loader's path", func(string) (string, error) { return c.Root.VerbsLibrary(libraryPath) })
	c.update(func() { process.VerbsLibrary = library })
	if !library.Known() {
		return
	}
	libraryDir := path.Dir(library.Value)
	gather(reads, &process.ProviderFiles, libraryDir+"/libibverbs", func(string) ([]string, error) {
		return c.Root.ProviderFiles(library.Value, libraryPath), nil
	})
	gather(reads, &process.ProvidersListed, configDir, func(string) ([]string, error) {
		// A build with its own prefix has its configuration there.
		listed, err := c.Root.ProvidersListed([]string{configDir, path.Dir(libraryDir) + configDir})
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		extra := cmp.Or(c.getenv("RDMAV_DRIVERS"), c.getenv("IBV_DRIVERS"))
		for provider := range strings.FieldsFuncSeq(extra, func(r rune) bool { return r == ':' || r == ';' }) {
			listed = append(listed, sysfs.ProviderName(provider))
		}
		return listed, err
	})
}

func (c *collector) getenv(name string) string {
	for _, entry := range c.Environ {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
