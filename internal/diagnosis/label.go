package diagnosis

import "rocedoc/host"

// Label marks a report that is not of the running host.
func (r *Report) Label() string {
	return map[host.Origin]string{
		host.Sample: "SAMPLE HOST", host.Simulated: "SIMULATED HOST", host.Tree: "saved tree", host.ToolOutput: "tool output",
	}[r.Host.Origin]
}
