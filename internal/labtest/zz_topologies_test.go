//go:build lab

package labtest

import (
	"testing"

	"rocedoc/internal/lab"
)

// This file sorts last, so that the routed lab is booted only once.

func TestOneHostWithTwoPorts(t *testing.T) {
	a := guest{use(t, "one", lab.OneHost()).Guest("a"), t}
	a.diagnose("rocedoc check --format json").expect(t)
	a.sh("ip link set eth1 down")
	a.diagnose("rocedoc check --format json").expect(t, "link.admin-down")
	a.diagnose("rocedoc check --format json --exclude rxe1").expect(t)
	a.diagnose("rocedoc check --format json --device rxe0:1").expect(t)
}

func TestTwoHostsBackToBack(t *testing.T) {
	a := guest{use(t, "two", lab.TwoHosts()).Guest("a"), t}
	const check = "rocedoc check --format json --peer 192.0.2.2"
	// rocedoc sends nothing, so asking twice leaves the neighbour as unknown as before.
	a.diagnose(check+" >/dev/null; "+check).finding(t, "route.neighbour-unknown")
	tried := a.diagnose("ping -c 1 192.0.2.2 >&2; " + check)
	tried.expect(t)
	tried.finding(t, "route.neighbour-ok")
}
