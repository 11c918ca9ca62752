package profiles

import (
	"slices"

	"rocedoc/host"
)

const genericName = "generic"

// Set is the loaded profiles. Those read later are matched first, so a site's own win over the built-in ones.
type Set struct {
	profiles []*Profile
}

// All returns the profiles in the order in which they were first read.
func (s *Set) All() []*Profile { return slices.Clone(s.profiles) }

// Named returns the profile of that name, or nil.
func (s *Set) Named(name string) *Profile {
	return s.find(func(p *Profile) bool { return p.Name == name })
}

// Generic returns the profile for hardware that no other matches.
func (s *Set) Generic() *Profile { return s.Named(genericName) }

// ForSoftware returns the profile for a RoCE device that has no hardware.
func (s *Set) ForSoftware() *Profile {
	return s.find(func(p *Profile) bool { return p.Match.Kind == KindSoftware })
}

// ForNIC returns the profile that lists the NIC's PCI id, else the one for its driver, else the generic one.
func (s *Set) ForNIC(nic *host.PCIDevice) *Profile {
	if nic == nil {
		return s.Generic()
	}
	if profile := s.ListingModel(nic); profile != nil {
		return profile
	}
	byDriver := s.find(func(p *Profile) bool {
		return p.Match.Kind == KindNIC && slices.Contains(p.Match.Drivers, nic.Driver.Value)
	})
	if byDriver != nil {
		return byDriver
	}
	return s.Generic()
}

// ListingModel returns the profile that knows the NIC as able to do RDMA, or nil.
func (s *Set) ListingModel(nic *host.PCIDevice) *Profile {
	return s.find(func(p *Profile) bool {
		_, listed := p.Model(nic.Device)
		return p.Match.Kind == KindNIC && p.Match.Vendor == nic.Vendor && listed
	})
}

// ForGPU returns the profile of a GPU, or nil if the device is none.
func (s *Set) ForGPU(device *host.PCIDevice) *Profile {
	if !device.IsGraphics() {
		return nil
	}
	return s.find(func(p *Profile) bool { return p.Match.Kind == KindGPU && p.Match.Vendor == device.Vendor })
}

func (s *Set) find(matches func(*Profile) bool) *Profile {
	for _, profile := range slices.Backward(s.profiles) {
		if matches(profile) {
			return profile
		}
	}
	return nil
}
