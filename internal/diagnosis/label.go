package diagnosis

import "rocedoc/host"

// Label marks a report that is not of the running host.
func (r *Report) Label() string {
	label := map[host.Origin]string{
		host.Sample: "SAMPLE HOST", host.Simulated: "SIMULATED HOST", host.Tree: "saved tree", host.ToolOutput: "tool output",
	}[r.Host.Origin]
	if label == "" && r.Captured() {
		label = "capture"
	}
	switch {
	case !r.Host.Handoff.Redacted || r.Invented():
		return label
	case label == "":
		return "redacted"
	}
	return "redacted " + label
}

// Captured reports whether the facts come from a capture file.
func (r *Report) Captured() bool { return !r.Host.Handoff.Saved.IsZero() }

// Invented reports whether the facts are of no real host.
func (r *Report) Invented() bool {
	return r.Host.Origin == host.Sample || r.Host.Origin == host.Simulated
}

// Recorded reports whether the facts come from a file, so that there are no counters to watch.
func (r *Report) Recorded() bool { return r.Captured() || r.Host.Ingested != nil }
