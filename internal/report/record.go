package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"rocedoc/internal/derive"
	"rocedoc/internal/document"
	"rocedoc/internal/safetext"
	"rocedoc/internal/traits"
	"rocedoc/internal/units"
)

// notSeen stands for a value that could not be read, so that a gap in the record shows as one.
const notSeen = "not seen"

func (w writer) toRepeat() {
	h := w.report.Host
	w.Add(document.Section("To repeat the test"))
	if w.record.Program != "" {
		w.Add(document.Paragraph("The facts were gathered by rocedoc "+w.record.Program+" with:"), document.Commands(w.record.Commands))
	}
	if commands := burstCommands(h); commands != nil {
		w.Add(document.Paragraph("The same load again:"), commands)
	}
	w.settings(h)
	if h.Far != nil {
		w.Add(document.Paragraph("The peer, " + h.Far.Name + ":"))
		w.settings(h.Far)
	}
}

// burstCommands spells out the shape of each load, whichever workload or screen chose it.
func burstCommands(h *derive.Host) (commands document.Commands) {
	if h.Far == nil {
		return nil
	}
	for _, run := range h.Burst.Runs {
		command := safetext.Command("rocedoc burst --ssh %s --device %s --workload %s --op %s --direction %s",
			h.Far.Name, run.Local.Name(), cmp.Or(run.Workload, "default"), run.Operation, run.Direction)
		command += fmt.Sprintf(" --size %d --qps %d --depth %d --mtu %d --tclass %d", run.Size, run.QPs, run.Depth, run.MTU, run.Local.Class)
		// --gid sets the index on both hosts.
		if run.Local.GID.Index == run.Remote.GID.Index {
			command += " --gid " + strconv.Itoa(run.Local.GID.Index)
		}
		commands = append(commands, command+" --duration "+max(run.Elapsed.Round(time.Second), time.Second).String())
	}
	return commands
}

func (w writer) settings(h *derive.Host) {
	set := traits.Of(h)
	rows := [][]string{{"Setting", "Value"}}
	var unseen []string
	for _, trait := range slices.Concat(set.Host, set.Env) {
		if trait.Value == "" {
			unseen = append(unseen, trait.Name)
		} else {
			rows = append(rows, []string{trait.Name, trait.Value})
		}
	}
	if len(set.Ports) == 0 {
		w.Add(document.Table{Rows: rows})
		return
	}
	// What all ports share is said once. What tells them apart gets a column.
	own := []string{"interface", traits.PCIAddress, "NUMA node", traits.Addresses}
	for i, trait := range set.Ports[0].Traits {
		if trait.Name == traits.DeviceName || trait.Name == traits.GUID || slices.Contains(own, trait.Name) {
			continue
		}
		if value := acrossPorts(set.Ports, i); value == notSeen {
			unseen = append(unseen, trait.Name)
		} else {
			rows = append(rows, []string{trait.Name, value})
		}
	}
	if unseen != nil {
		rows = append(rows, []string{notSeen, strings.Join(unseen, "; ")})
	}
	ports := [][]string{{"Port", "Interface", "PCI address", "NUMA node", "Addresses"}}
	for _, port := range set.Ports {
		row := []string{port.Name}
		for _, name := range own {
			row = append(row, cmp.Or(port.Value(name), "-"))
		}
		ports = append(ports, row)
	}
	w.Add(document.Table{Rows: rows}, document.Table{Rows: ports})
}

// acrossPorts writes one trait of all ports: "9000", or "9000; 1500 on mlx5_3/1".
func acrossPorts(ports []traits.Port, trait int) string {
	var values []string
	holders := map[string][]string{}
	for _, port := range ports {
		value := cmp.Or(port.Traits[trait].Value, notSeen)
		if holders[value] = append(holders[value], port.Name); len(holders[value]) == 1 {
			values = append(values, value)
		}
	}
	if len(values) == 1 {
		return values[0]
	}
	slices.SortStableFunc(values, func(a, b string) int { return len(holders[b]) - len(holders[a]) })
	for i, value := range values {
		if where := strings.Join(holders[value], ", "); i > 0 || len(holders[value]) == 1 {
			values[i] += " on " + where
		} else {
			values[i] += " on " + units.Count(len(holders[value]), "port")
		}
	}
	return strings.Join(values, "; ")
}
