package picture

import (
	"fmt"
	"strings"

	"rocedoc/checks"
	"rocedoc/internal/derive"
	"rocedoc/internal/units"
	"rocedoc/ui/internal/paint"
)

func ports(c Canvas) []paint.Line {
	var rows [][]paint.Line
	for i, port := range c.Report.Host.Ports {
		speed, mtu, pcie := "-", "-", "-"
		if port.Up() {
			speed = orUnknown(port.Speed(), func(gbps float64) string { return units.Round(gbps) + "G" })
		}
		if port.Transport.IsRoCE() {
			mtu = orUnknown(port.Interface().MTU, func(size int) string { return fmt.Sprintf("%d/%d", size, port.RoCEMTU(size)) })
		}
		if weakest := c.Report.Host.WeakestHop(port.NIC); weakest != nil {
			pcie = derive.LinkName(weakest.Link.Value)
		} else if port.Transport != derive.SoftRoCE {
			pcie = "?"
		}
		rows = append(rows, []paint.Line{
			c.portCell(i, checks.Link),
			c.judged(interfaces(port), port.Name, "link.bond"),
			c.judged(orUnknown(port.State, strings.ToLower), port.Name, "link.state"),
			c.judged(speed, port.Name, "link.speed"),
			c.judged(mtu, port.Name, "link.mtu"),
			c.judged(pcie, port.Name, "link.pcie"),
			paint.Plain.Of(string(port.Transport)),
			paint.Plain.Of(port.Hardware()),
			paint.Plain.Of(orUnknown(port.Device.Firmware, verbatim)),
		})
	}
	header := []string{"    PORT", "INTERFACE", "STATE", "SPEED", "MTU/RoCE", "PCIe", "TYPE", "CARD", "FIRMWARE"}
	return paint.TableWindow(paint.Table(header, rows, c.Width), c.Focus, c.Height)
}

// interfaces shows the way down from the job's interface to the cables: "bond0.100 (eth0+eth1)".
func interfaces(port *derive.Port) string {
	top := port.Interface().Name
	var cables []string
	for _, netdev := range port.Physical {
		cables = append(cables, netdev.Name)
	}
	switch joined := strings.Join(cables, "+"); {
	case top == "":
		return "-"
	case joined == "" || joined == top || strings.HasPrefix(top, joined+"."):
		return top
	default:
		return top + " (" + joined + ")"
	}
}
