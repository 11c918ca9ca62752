package sysfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"strconv"
	"strings"
	"syscall"

	"rocedoc/host"
)

// Folders of the RDMA subsystem.
const (
	InfinibandDir = "/sys/class/infiniband"
	VerbsDir      = "/sys/class/infiniband_verbs"
	NodeDir       = "/dev/infiniband"
)

// DeviceDir is an RDMA device's folder.
func DeviceDir(device string) string { return InfinibandDir + "/" + device }

// PortDir is an RDMA port's folder.
func PortDir(device string, port int) string {
	return DeviceDir(device) + "/ports/" + strconv.Itoa(port)
}

// Ports lists a device's port numbers.
func (r *Root) Ports(device string) ([]int, error) {
	names, err := r.List(DeviceDir(device) + "/ports")
	var ports []int
	for _, name := range names {
		if number, err := strconv.Atoi(name); err == nil {
			ports = append(ports, number)
		}
	}
	return ports, err
}

// Label reads a file such as state, "4: ACTIVE", and returns the word. It must be one of those allowed, in
// any case, and comes back spelt as given there.
func (r *Root) Label(name string, allowed ...string) (string, error) {
	text, err := r.Text(name)
	if err != nil {
		return "", err
	}
	word := strings.TrimSpace(text[strings.IndexByte(text, ':')+1:])
	for _, label := range allowed {
		if strings.EqualFold(word, label) {
			return label, nil
		}
	}
	return "", unexpected(text)
}

// LeadingNumber reads a file such as rate, "100 Gb/sec (4X EDR)", or current_link_speed, "16.0 GT/s PCIe".
func (r *Root) LeadingNumber(name string) (float64, error) {
	text, err := r.Text(name)
	if err != nil {
		return 0, err
	}
	if strings.HasPrefix(text, "Unknown") {
		return 0, errors.ErrUnsupported
	}
	number, err := strconv.ParseFloat(text[:len(text)-len(strings.TrimLeft(text, "0123456789."))], 64)
	if err != nil {
		return 0, unexpected(text)
	}
	return number, nil
}

const emptyGID = "0000:0000:0000:0000:0000:0000:0000:0000"

// GIDs reads the given slots of a port's table, and leaves out those that are empty.
func (r *Root) GIDs(portDir string, slots []int) ([]host.GID, error) {
	var entries []host.GID
	for _, index := range slots {
		entry, filled, err := r.gid(portDir, strconv.Itoa(index))
		if err != nil {
			return nil, fmt.Errorf("slot %d: %w", index, err)
		}
		if filled {
			entry.Index = index
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// Slots is the size of a GID table, and the indexes that do not read as plainly empty.
type Slots struct {
	Total  int
	Filled []int
}

// GIDSlots looks at every slot of a gids folder, since a filled one can follow any number of empty ones.
func (r *Root) GIDSlots(dir string) (slots Slots, err error) {
	if r.memory != nil {
		return r.everySlot(dir)
	}
	located, err := r.locate(dir)
	if err != nil {
		return slots, err
	}
	files, err := openFolder(located)
	if err != nil {
		return slots, err
	}
	defer files.close()
	var buffer [len(emptyGID)]byte
	visit := func(index int) error {
		content, err := files.peek(strconv.Itoa(index), buffer[:])
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EMFILE) {
			return err
		}
		if slots.Total = index + 1; string(content) != emptyGID {
			slots.Filled = append(slots.Filled, index)
		}
		return nil
	}
	// The kernel numbers slots without gaps, which saves listing them. A saved tree may leave empty ones out.
	if !r.IsTree() {
		for err == nil {
			err = visit(slots.Total)
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return slots, err
	}
	names, err := r.List(dir)
	for _, name := range names {
		if index, notSlot := strconv.Atoi(name); notSlot == nil && index >= 0 {
			err = cmp.Or(err, visit(index))
		}
	}
	return slots, err
}

func (r *Root) gid(portDir, slot string) (entry host.GID, filled bool, err error) {
	text, err := r.Text(portDir + "/gids/" + slot)
	if errors.Is(err, syscall.EINVAL) {
		return entry, false, nil
	}
	if err != nil || text == "" {
		return entry, false, err
	}
	address, err := netip.ParseAddr(text)
	if err != nil {
		return entry, false, unexpected(text)
	}
	// Older kernels show an empty slot as the bare link-local prefix.
	if address.IsUnspecified() || address == netip.MustParseAddr("fe80::") {
		return entry, false, nil
	}
	entry.Address = address.Unmap()
	entry.Version, _ = r.RoCEVersion(portDir + "/gid_attrs/types/" + slot)
	entry.Netdev, _ = r.Text(portDir + "/gid_attrs/ndevs/" + slot)
	return entry, true, nil
}

// RoCEVersion reads a GID's type, or rdma_cm's default one, as 1 or 2.
func (r *Root) RoCEVersion(name string) (int, error) {
	switch label, err := r.Label(name, "IB/RoCE v1", "RoCE v1", "RoCE v2"); {
	case err != nil:
		return 0, err
	case label == "RoCE v2":
		return 2, nil
	}
	return 1, nil
}

// LID reads a port's lid file.
func (r *Root) LID(name string) (int, error) {
	lid, err := r.hex(name)
	return int(lid), err
}

// PortNetdev finds the port's interface among those of its PCI function. It serves where RDMA netlink cannot.
func (r *Root) PortNetdev(device string, port int) (string, error) {
	dir := DeviceDir(device) + "/device/net"
	names, _ := r.List(dir)
	var matching []string
	for _, name := range names {
		if number, err := r.Int(dir + "/" + name + "/dev_port"); len(names) == 1 || err == nil && number == port-1 {
			matching = append(matching, name)
		}
	}
	if len(matching) != 1 {
		return "", errors.ErrUnsupported
	}
	return matching[0], nil
}

// TrafficClass reads default_roce_tos, "106", or the first line of OFED's traffic_class, "Global tclass=106".
func (r *Root) TrafficClass(name string) (uint8, error) {
	text, err := r.Text(name)
	if err != nil {
		return 0, err
	}
	if global, found := field(text, "Global tclass", "="); found {
		text = global
	} else if text == "" || strings.Contains(text, "tclass=") {
		return 0, ErrMissing
	}
	if text == "-1" {
		return 0, ErrMissing
	}
	class, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return 0, unexpected(text)
	}
	return uint8(class), nil
}

// VerbsDevices returns the uverbs device of each RDMA device that has one.
func (r *Root) VerbsDevices() (map[string]host.VerbsDevice, error) {
	names, err := r.List(VerbsDir)
	devices := map[string]host.VerbsDevice{}
	for _, name := range names {
		if owner, err := r.Text(VerbsDir + "/" + name + "/ibdev"); err == nil {
			devices[owner] = r.VerbsDevice(name)
		}
	}
	return devices, err
}

// VerbsDevice reads the device numbers of a uverbs device.
func (r *Root) VerbsDevice(name string) host.VerbsDevice {
	device := host.VerbsDevice{Name: name}
	numbers, _ := r.Text(VerbsDir + "/" + name + "/dev")
	if _, err := fmt.Sscanf(numbers, "%d:%d", &device.Major, &device.Minor); err != nil {
		device.Major, device.Minor = 0, 0
	}
	return device
}

// Node looks for a device node in a saved tree, where a plain file may stand for it.
func (r *Root) Node(name string) (host.Node, error) {
	if r.Exists(name) {
		return host.Node{Usable: true}, nil
	}
	// Every real /dev holds something, so an empty one was simply not copied.
	if others, _ := r.List("/dev"); len(others) > 0 {
		return host.Node{}, ErrMissing
	}
	return host.Node{}, fs.ErrNotExist
}

// Counter reads one file of counters/ or hw_counters/.
func (r *Root) Counter(name string) (uint64, error) {
	text, err := r.Text(name)
	if err != nil {
		return 0, err
	}
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, unexpected(text)
	}
	return value, nil
}
