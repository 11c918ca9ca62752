package collect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"rocedoc/host"
	"rocedoc/internal/kernel"
	"rocedoc/internal/sysfs"
)

// listDevices finds the devices and ports, which every other read hangs from.
func (c *collector) listDevices() error {
	devices := observe(c, sysfs.InfinibandDir, c.findDevices)
	kept, selection, err := c.Filter.Apply(devices.Value)
	c.update(func() { c.snapshot.Devices, c.snapshot.Selection = holding(kept, devices), selection })
	return err
}

func (c *collector) findDevices(dir string) ([]host.Device, error) {
	// rdmamap hides its errors and the order of its list, so the folder is listed for those.
	names, err := c.Root.List(dir)
	if c.live {
		registered := kernel.RDMADevices()
		names = slices.DeleteFunc(names, func(name string) bool {
			return !slices.Contains(registered, name) && !c.Root.Exists(sysfs.DeviceDir(name)+"/ports")
		})
	}
	var devices []host.Device
	var unreadable error
	for _, name := range names {
		ports, err := c.Root.Ports(name)
		if err != nil {
			// Not a device, removed a moment ago, or a link whose target was not saved.
			if !strings.HasPrefix(name, ".") {
				unreadable = err
			}
			continue
		}
		device := host.Device{Name: name, PCI: c.Root.PCIAddress(sysfs.DeviceDir(name) + "/device")}
		for _, number := range ports {
			device.Ports = append(device.Ports, host.Port{Number: number})
		}
		devices = append(devices, device)
	}
	if devices == nil {
		err = cmp.Or(err, unreadable)
	}
	return devices, err
}

func (c *collector) devices(reads *batch) {
	indexes := sync.OnceValues(kernel.RDMAIndexes)
	savedVerbs := sync.OnceValues(c.Root.VerbsDevices)
	for i := range c.snapshot.Devices.Value {
		device := &c.snapshot.Devices.Value[i]
		dir := sysfs.DeviceDir(device.Name)
		gather(reads, &device.Parent, dir+"/parent", c.Root.Text)
		gather(reads, &device.NodeType, dir+"/node_type", c.label("CA", "RNIC", "switch", "router", "usNIC", "usNIC UDP", "unspecified"))
		gather(reads, &device.Firmware, dir+"/fw_ver", c.Root.Text)
		gather(reads, &device.Board, dir+"/board_id", c.Root.Text)
		gather(reads, &device.NodeGUID, dir+"/node_guid", c.Root.Text)
		gather(reads, &device.ImageGUID, dir+"/sys_image_guid", c.Root.Text)
		reads.Go(func() { c.verbs(reads, device, savedVerbs) })
		for j := range device.Ports {
			c.port(reads, device.Name, &device.Ports[j], indexes)
		}
	}
}

func (c *collector) label(allowed ...string) func(string) (string, error) {
	return func(name string) (string, error) { return c.Root.Label(name, allowed...) }
}

func (c *collector) port(reads *batch, device string, port *host.Port, indexes func() (map[string]uint32, error)) {
	number := port.Number
	dir := sysfs.PortDir(device, number)
	gather(reads, &port.State, dir+"/state", c.label("NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"))
	gather(reads, &port.PhysState, dir+"/phys_state",
		c.label("Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery", "Phy Test"))
	gather(reads, &port.LinkLayer, dir+"/link_layer", c.label("Ethernet", "InfiniBand", "Unknown"))
	gather(reads, &port.Gbps, dir+"/rate", c.Root.LeadingNumber)
	reads.Go(func() {
		table := c.gids(dir)
		c.update(func() { port.GIDs = table })
	})
	gather(reads, &port.ForcedClass, fmt.Sprintf("%s/tc/%d/traffic_class", sysfs.DeviceDir(device), number), c.Root.TrafficClass)
	cm := fmt.Sprintf("/sys/kernel/config/rdma_cm/%s/ports/%d", device, number)
	gather(reads, &port.CMClass, cm+"/default_roce_tos", ifShown(c.origin.TrafficClass))
	gather(reads, &port.CMVersion, cm+"/default_roce_mode", ifShown(c.origin.RoCEVersion))
	if c.forJob {
		gather(reads, &port.LID, dir+"/lid", c.Root.LID)
	}
	source := sysfs.DeviceDir(device) + "/device/net"
	if c.live {
		source = "RDMA netlink"
	}
	gather(reads, &port.Netdev, source, func(string) (string, error) {
		if c.live {
			if known, err := indexes(); err == nil {
				if index, ok := known[device]; ok {
					return kernel.PortNetdev(index, number)
				}
			}
		}
		return c.Root.PortNetdev(device, number)
	})
}

// ifShown reads a default of rdma_cm. The value outlives its folder, and making the folder would be a write.
func ifShown[T any](read func(string) (T, error)) func(string) (T, error) {
	return func(name string) (T, error) {
		value, err := read(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.ErrUnsupported
		}
		return value, err
	}
}

// gids gives each part of the table its own deadline, since a full one takes thousands of reads.
func (c *collector) gids(portDir string) host.Fact[host.GIDTable] {
	const slotsAtOnce = 64
	slots := observe(c, portDir+"/gids", c.Root.GIDSlots)
	if !slots.Known() {
		return holding(host.GIDTable{}, slots)
	}
	table := host.GIDTable{Slots: slots.Value.Total}
	for some := range slices.Chunk(slots.Value.Filled, slotsAtOnce) {
		entries := observe(c, slots.Source, func(string) ([]host.GID, error) { return c.Root.GIDs(portDir, some) })
		if !entries.Known() {
			return holding(host.GIDTable{}, entries)
		}
		table.Entries = append(table.Entries, entries.Value...)
	}
	return holding(table, slots)
}

func (c *collector) verbs(reads *batch, device *host.Device, saved func() (map[string]host.VerbsDevice, error)) {
	name := device.Name
	verbs := observe(c, sysfs.VerbsDir, func(string) (host.VerbsDevice, error) {
		if c.live && c.namespace == nil {
			node, err := kernel.VerbsNode(name)
			return c.Root.VerbsDevice(node), err
		}
		all, err := saved()
		if found, ok := all[name]; ok || err != nil {
			return found, err
		}
		return host.VerbsDevice{}, fs.ErrNotExist
	})
	c.update(func() { device.Verbs = verbs })
	if verbs.Known() {
		gather(reads, &device.VerbsNode, sysfs.NodeDir+"/"+verbs.Value.Name, c.node)
	}
}
