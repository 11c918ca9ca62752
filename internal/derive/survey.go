package derive

import "sync"

// Survey is a question about all of a host's ports that each port's check asks. It is answered once for each host,
// since a host can have thousands.
type Survey[Answer any] struct {
	find func(*Host) Answer
}

// NewSurvey is for a package-level variable.
func NewSurvey[Answer any](find func(*Host) Answer) *Survey[Answer] { return &Survey[Answer]{find} }

// Of returns the answer, which the caller must not change.
func (s *Survey[Answer]) Of(h *Host) Answer {
	answer, asked := h.surveys.Load(s)
	if !asked {
		answer, _ = h.surveys.LoadOrStore(s, sync.OnceValue(func() Answer { return s.find(h) }))
	}
	return answer.(func() Answer)()
}

// PortsWhere surveys the ports that meet a condition.
func PortsWhere(meets func(*Port) bool) *Survey[[]*Port] {
	return NewSurvey(func(h *Host) (ports []*Port) {
		for _, port := range h.Ports {
			if meets(port) {
				ports = append(ports, port)
			}
		}
		return ports
	})
}

// PortsBy surveys the ports that share each key. The zero key is left out.
func PortsBy[Key comparable](keyOf func(*Port) Key) *Survey[map[Key][]*Port] {
	return NewSurvey(func(h *Host) map[Key][]*Port {
		var none Key
		groups := map[Key][]*Port{}
		for _, port := range h.Ports {
			if key := keyOf(port); key != none {
				groups[key] = append(groups[key], port)
			}
		}
		return groups
	})
}
