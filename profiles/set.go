package profiles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rocedoc/host"
)

const genericName = "generic"

// Set is the loaded profiles. Those read later are matched first, so a site's own win over the built-in ones.
type Set struct {
	entries []*entry
}

// entry is a profile that is parsed when it is first needed: a host has use for two or three.
type entry struct {
	name string
	// text is the file of a built-in profile that no user's file has changed. A search that it lacks the words for
	// passes it by unparsed.
	text    string
	profile func() *Profile
}

// All returns the profiles in the order in which they were first read.
func (s *Set) All() []*Profile {
	var all []*Profile
	for _, entry := range s.entries {
		all = append(all, entry.profile())
	}
	return all
}

func (s *Set) names() []string {
	var names []string
	for _, entry := range s.entries {
		names = append(names, entry.name)
	}
	return names
}

// Named returns the profile of that name, or nil.
func (s *Set) Named(name string) *Profile {
	for _, entry := range s.entries {
		if entry.name == name {
			return entry.profile()
		}
	}
	return nil
}

// Generic returns the profile for hardware that no other matches.
func (s *Set) Generic() *Profile { return s.Named(genericName) }

// ForSoftware returns the profile for a RoCE device that has no hardware.
func (s *Set) ForSoftware() *Profile {
	return s.find(`kind = "software"`, func(p *Profile) bool { return p.Match.Kind == KindSoftware })
}

// ForNIC returns the profile that lists the NIC's PCI id, else the one for its driver, else the generic one. A
// profile that the site added for the driver comes before a built-in one's list.
func (s *Set) ForNIC(nic *host.PCIDevice) *Profile {
	if nic == nil {
		return s.Generic()
	}
	listing := s.ListingModel(nic)
	var byDriver *Profile
	if nic.Driver.Value != "" {
		byDriver = s.find(`"`+nic.Driver.Value+`"`, func(p *Profile) bool {
			return p.Match.Kind == KindNIC && slices.Contains(p.Match.Drivers, nic.Driver.Value)
		})
	}
	if byDriver != nil && !isBuiltin(byDriver) && listing != nil && isBuiltin(listing) {
		return byDriver
	}
	return cmp.Or(listing, byDriver, s.Generic())
}

// ListingModel returns the profile that knows the NIC as able to do RDMA, or nil.
func (s *Set) ListingModel(nic *host.PCIDevice) *Profile {
	return s.find(fmt.Sprintf("id = 0x%04x", nic.Device), func(p *Profile) bool {
		_, listed := p.Model(nic.Device)
		return p.Match.Kind == KindNIC && p.Match.Vendor == nic.Vendor && listed
	})
}

// ForGPU returns the profile of a GPU, or nil if the device is none.
func (s *Set) ForGPU(device *host.PCIDevice) *Profile {
	if !device.IsGraphics() {
		return nil
	}
	return s.find(fmt.Sprintf("vendor = 0x%04x", device.Vendor), func(p *Profile) bool {
		return p.Match.Kind == KindGPU && p.Match.Vendor == device.Vendor
	})
}

// find returns the last profile that matches. A built-in one must have the words in its file.
func (s *Set) find(words string, matches func(*Profile) bool) *Profile {
	for _, entry := range slices.Backward(s.entries) {
		if (entry.text == "" || strings.Contains(entry.text, words)) && matches(entry.profile()) {
			return entry.profile()
		}
	}
	return nil
}
