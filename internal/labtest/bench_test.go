//go:build lab

package labtest

import (
	"slices"
	"testing"
	"time"

	"rocedoc/internal/termtest"
)

// byHand is what a person would run to see the same things.
const byHand = `rdma link; rdma statistic; ibv_devinfo -v; ibstat; ip -d addr; ip route show table all; ip rule; ip neigh
ethtool eth0; ethtool -i eth0; ethtool -S eth0; ethtool -a eth0; dcb pfc show dev eth0; dcb app show dev eth0; lspci -vvv`

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// seconds times a script inside the guest, without the shell's own start.
func (g guest) seconds(script string) float64 {
	return decode[float64](g, "set +e; TIMEFORMAT=%R; { time { "+script+"; } >/dev/null 2>&1; } 2>&1")
}

func BenchmarkCheckAgainstTheUsualTools(b *testing.B) {
	a, _, _ := routed(b)
	a.sh(lossless + byHand + "; rocedoc check")
	var ours, theirs, ratios []float64
	for range 15 {
		check, tools := a.seconds("rocedoc check"), a.seconds(byHand)
		ours, theirs, ratios = append(ours, check), append(theirs, tools), append(ratios, check/tools)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "check-s")
	b.ReportMetric(median(theirs), "tools-s")
	b.ReportMetric(median(ratios), "check/tools")
}

func BenchmarkIdleScreens(b *testing.B) {
	a, _, _ := routed(b)
	session, err := a.Terminal("rocedoc", 80, 24)
	if err != nil {
		b.Fatal(err)
	}
	screen := termtest.Attach(b, session, 80, 24)
	written := 0
	for key, title := range []string{"No fault found", "1 Link]", "2 GID]", "3 Route]", "4 PFC/ECN]", "5 GPUDirect]", "No RoCE traffic"} {
		screen.Type(string(rune('0'+key)), title)
		time.Sleep(time.Second)
		settled := len(screen.Raw())
		time.Sleep(4 * time.Second)
		written += len(screen.Raw()) - settled
	}
	screen.Type("q")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(written), "idle-bytes")
}
