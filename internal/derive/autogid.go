package derive

import (
	"net/netip"
	"slices"
	"strings"

	"rocedoc/host"
)

// AutoGIDSince is the NCCL release that began to search the GID table. Older ones take index 0.
const AutoGIDSince = "2.21"

// GIDWishes are the settings that steer a library's own search of the GID table.
type GIDWishes struct {
	IPv6    bool
	Version int
	// Ranges limits the search to these networks, or with Outside to all others.
	Ranges  []netip.Prefix
	Outside bool
}

func (w GIDWishes) inRange(address netip.Addr) bool {
	return len(w.Ranges) == 0 || w.Outside != slices.ContainsFunc(w.Ranges, func(network netip.Prefix) bool { return network.Contains(address) })
}

func (h *Host) gidWishes() GIDWishes {
	if h.Library.Name == UCX {
		variable, _ := h.Variable("UCX_IB_ROCE_SUBNETS")
		list, outside := strings.CutPrefix(variable.Value, "^")
		wishes := GIDWishes{Outside: outside}
		for text := range strings.SplitSeq(list, ",") {
			if network, err := netip.ParsePrefix(text); err == nil {
				wishes.Ranges = append(wishes.Ranges, network)
			}
		}
		return wishes
	}
	family, _ := h.Variable("NCCL_IB_ADDR_FAMILY")
	wishes := GIDWishes{IPv6: family.Value == "AF_INET6", Version: h.Number("NCCL_IB_ROCE_VERSION_NUM", 2)}
	variable, _ := h.Variable("NCCL_IB_ADDR_RANGE")
	if network, err := netip.ParsePrefix(strings.TrimRight(variable.Value, " \t")); err == nil && network.Addr().Is6() == wishes.IPv6 {
		wishes.Ranges = []netip.Prefix{network}
	}
	return wishes
}

// search gives the index that the judged library takes when none is named.
func (h *Host) search(table host.GIDTable, wishes GIDWishes) int {
	switch {
	case h.Library.Name == UCX:
		return ucxSearch(table, wishes)
	case h.Library.Before(AutoGIDSince):
		return 0
	}
	return ncclSearch(table, wishes)
}

// ncclSearch keeps the quirks of NCCL's search: slot 0 is the start and is never held against the range, an empty
// slot counts as IPv6, and the first entry of the wanted family is taken whatever its version.
func ncclSearch(table host.GIDTable, wishes GIDWishes) int {
	linkLocal := netip.MustParsePrefix("fe80::/64")
	valid := func(gid host.GID) bool { return gid.Address.IsValid() && !linkLocal.Contains(gid.Address) }
	wantedFamily := func(gid host.GID) bool { return gid.Address.Is4() != wishes.IPv6 }
	var choice host.GID
	visit := func(candidate host.GID) {
		switch {
		case candidate.Index == 0:
			choice = candidate
		case !wantedFamily(candidate) || !wishes.inRange(candidate.Address):
		case !wantedFamily(choice), valid(candidate) && candidate.Version == wishes.Version && (!valid(choice) || choice.Version != candidate.Version):
			choice = candidate
		}
	}
	// Of a run of empty slots only the first can change the choice.
	next := 0
	for _, entry := range table.Entries {
		if next < entry.Index {
			visit(host.GID{Index: next})
		}
		visit(entry)
		next = entry.Index + 1
	}
	if next < table.Slots {
		visit(host.GID{Index: next})
	}
	return choice.Index
}

// ucxSearch takes the first entry of the best kind: v2 before v1, and within each IPv4, then IPv6, then link-local.
func ucxSearch(table host.GIDTable, wishes GIDWishes) (index int) {
	best := 0
	for _, entry := range table.Entries {
		rank := 3*entry.Version + 1
		if entry.Address.Is4() {
			rank += 2
		} else if !entry.Address.IsLinkLocalUnicast() {
			rank++
		}
		if rank > best && wishes.inRange(entry.Address) {
			best, index = rank, entry.Index
		}
	}
	return index
}
