package derive

import (
	"slices"
	"strconv"
	"strings"

	"rocedoc/host"
)

// The users of RDMA whose choices can be worked out.
const (
	NCCL = "NCCL"
	RCCL = "RCCL"
	UCX  = "UCX"
	// RDMACM stands for programs that leave GID and class to the kernel's connection manager, as NVMe-oF does.
	RDMACM = "rdma_cm"
)

// Library is the user of RDMA whose view is judged. The zero value means that there is no sign of one.
type Library struct {
	Name string
	// Version is empty when unknown, and a current release is then assumed. Source is what showed it.
	Version, Source string
}

func (l Library) String() string { return strings.TrimSpace(l.Name + " " + l.Version) }

// Before reports whether the library is known to be older than a release.
func (l Library) Before(release string) bool {
	own := versionNumbers(l.Version)
	return len(own) >= 2 && slices.Compare(own, versionNumbers(release)) < 0
}

func versionNumbers(version string) (numbers []int) {
	for part := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(part)
		numbers = append(numbers, number)
	}
	return numbers
}

// Variable returns one of the judged process's settings.
func (h *Host) Variable(name string) (host.Variable, bool) {
	for _, variable := range h.Process.Env {
		if variable.Name == name {
			return variable, true
		}
	}
	return host.Variable{}, false
}

// Number returns a setting as its library reads it, or the library's default.
func (h *Host) Number(name string, byDefault int) int {
	variable, _ := h.Variable(name)
	if number, set := Integer(variable); set {
		return number
	}
	return byDefault
}

// Integer reads a variable as its library does. NCCL uses strtoll with base detection, so 0x6a is 106, 010 is 8,
// and text that is no number is 0. UCX takes "auto" for unset.
func Integer(variable host.Variable) (value int, set bool) {
	text := strings.TrimSpace(variable.Value)
	if text == "" || strings.HasPrefix(variable.Name, "UCX_") && strings.EqualFold(text, "auto") {
		return 0, false
	}
	const longestNumber = 24
	for end := min(len(text), longestNumber); end > 0; end-- {
		if number, err := strconv.ParseInt(text[:end], 0, 32); err == nil && !strings.ContainsAny(text[:end], "_oO") {
			return int(number), true
		}
	}
	return 0, true
}

// Job is NCCL, which includes RCCL, or UCX. It is "" when there is no sign of either, or it is told to use no RDMA.
func (h *Host) Job() string {
	switch {
	case h.RDMAOff != nil || h.Library.Name == RDMACM:
		return ""
	case h.Library.Name == RCCL:
		return NCCL
	}
	return h.Library.Name
}

// Knobs names the variables through which a library is steered.
type Knobs struct {
	Devices, GID, Class, ServiceLevel string
}

// Knobs returns the judged library's, or NCCL's when there is none.
func (h *Host) Knobs() Knobs {
	if h.Library.Name != UCX {
		return Knobs{"NCCL_IB_HCA", "NCCL_IB_GID_INDEX", "NCCL_IB_TC", "NCCL_IB_SL"}
	}
	// UCX also takes a transport's settings without the transport's prefix.
	name := func(setting string) string {
		_, long := h.Variable("UCX_IB_" + setting)
		if _, short := h.Variable("UCX_" + setting); short && !long {
			return "UCX_" + setting
		}
		return "UCX_IB_" + setting
	}
	return Knobs{"UCX_NET_DEVICES", name("GID_INDEX"), name("TRAFFIC_CLASS"), name("SL")}
}

// findLibraries lists the users of RDMA that there is a sign of, the main one first.
func (h *Host) findLibraries() (libraries []Library) {
	// A variable that only states a version or a path, as container images set, is no sign.
	configured := func(prefixes ...string) bool {
		return slices.ContainsFunc(slices.Concat(h.Process.Env, h.Process.Ineffective), func(variable host.Variable) bool {
			_, setting, _ := strings.Cut(variable.Name, "_")
			return !slices.Contains([]string{"VERSION", "HOME", "ROOT", "DIR"}, setting) &&
				slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable.Name, prefix) })
		})
	}
	loaded := func(names ...string) (Library, bool) {
		for _, library := range h.Process.Libraries {
			if slices.Contains(names, library.Name) {
				return Library{library.Name, library.Version, library.Path}, true
			}
		}
		return Library{Name: names[0]}, false
	}
	if nccl, isLoaded := loaded(NCCL, RCCL); isLoaded || configured("NCCL_", "RCCL_") {
		if !isLoaded && (configured("RCCL_") || h.onlyAMDGPUs()) {
			nccl.Name = RCCL
		}
		if stated, set := h.Variable("NCCL_VERSION"); set && nccl.Version == "" && len(versionNumbers(stated.Value)) >= 2 {
			nccl.Version, nccl.Source = stated.Value, stated.Source
		}
		libraries = append(libraries, nccl)
	}
	// Beside NCCL, UCX usually carries only the launcher's messages, so it counts only if it is steered.
	if ucx, isLoaded := loaded(UCX); configured("UCX_IB_", "UCX_NET_DEVICES") || libraries == nil && (isLoaded || configured("UCX_")) {
		libraries = append(libraries, ucx)
	}
	if len(h.System.Storage.Value) > 0 {
		libraries = append(libraries, Library{Name: RDMACM})
	}
	return libraries
}

func (h *Host) onlyAMDGPUs() bool {
	const amd, nvidia = 0x1002, 0x10de
	has := func(vendor uint16) bool {
		return slices.ContainsFunc(h.PCI.Value, func(device host.PCIDevice) bool { return device.IsGraphics() && device.Vendor == vendor })
	}
	return has(amd) && !has(nvidia)
}

// findRDMAOff returns the setting that keeps the library from using RDMA at all.
func (h *Host) findRDMAOff() *host.Variable {
	switch h.Library.Name {
	case NCCL, RCCL:
		if variable, _ := h.Variable("NCCL_IB_DISABLE"); h.Number(variable.Name, 0) != 0 {
			return &variable
		}
		if variable, _ := h.Variable("NCCL_NET"); strings.EqualFold(variable.Value, "Socket") {
			return &variable
		}
	case UCX:
		if variable, _ := h.Variable("UCX_TLS"); variable.Value != "" && !ucxAllowsRDMA(variable.Value) {
			return &variable
		}
	}
	return nil
}

func ucxAllowsRDMA(transports string) bool {
	list, excludes := strings.CutPrefix(transports, "^")
	families := map[string]bool{}
	for transport := range strings.SplitSeq(list, ",") {
		family, _, _ := strings.Cut(strings.TrimLeft(transport, `\`), "_")
		if !excludes || family == transport {
			families[family] = true
		}
	}
	if excludes {
		return !families["ib"] && (!families["rc"] || !families["ud"] || !families["dc"])
	}
	return families["all"] || families["ib"] || families["rc"] || families["ud"] || families["dc"]
}
