package burst_test

import (
	"net/netip"
	"time"

	"rocedoc/host"
	. "rocedoc/internal/checktest"
	"rocedoc/internal/sample"
)

// test is a finished, healthy burst on a rail-only fabric, with the peer as a second sample host.
type test struct {
	*host.Burst
	own, peer *Host
}

func end(h *Host, rail int) host.End {
	gid := h.Port(rail).GIDs.Value.Entries[3]
	return host.End{Device: h.Device(rail).Name, Port: 1, GID: gid, Subnet: netip.PrefixFrom(gid.Address, 24), Class: 106}
}

var (
	silence = &host.VerbFailure{Verb: "completion", Status: 12}
	arrived = host.Arrival{Sent: 8, Received: 8}
)

func someFlows(count int, messages uint64) (flows []host.Flow) {
	for i := range count {
		flows = append(flows, host.Flow{Label: uint32(1 + 509*i), Messages: messages})
	}
	return flows
}

func after(change func(test)) func(*Host) {
	return func(h *Host) {
		t := test{&host.Burst{Loaded: true, Peer: sample.Healthy(Rails)}, h, nil}
		t.peer, t.Peer.Name, h.Burst = &Host{Snapshot: t.Peer}, "peer", t.Burst
		for row := range Rails {
			t.Cells = append(t.Cells, nil)
			for column := range Rails {
				t.Cells[row] = append(t.Cells[row], host.Cell{Local: end(h, row), Remote: end(t.peer, column), Works: row == column})
			}
			t.Rails = append(t.Rails, host.Rail{Local: end(h, row), Remote: end(t.peer, row), Flows: someFlows(32, 200), MTU: 4096, PassingMTU: 4096, Out: arrived, Back: arrived})
		}
		t.Runs = []host.Run{{
			Local: end(h, 0), Remote: end(t.peer, 0), Operation: "write", Size: 1e6, QPs: 4, Flows: someFlows(4, 10_000), Bytes: 40e9, Elapsed: time.Second,
			Loaded: host.Latency{P99: 10 * time.Microsecond}, CPU: 2 * time.Second, Probes: arrived, Verified: true,
		}}
		if change != nil {
			change(t)
		}
	}
}

// fail makes a rail's own cell fail, and returns it.
func (t test) fail(rail int) *host.Cell {
	cell := &t.Cells[rail][rail]
	cell.Works, cell.Failure = false, silence
	return cell
}

func (t test) mesh() {
	for row := range t.Cells {
		for column := range t.Cells[row] {
			t.Cells[row][column].Works = true
		}
	}
}

// incast has three senders get those parts of the single sender's rate, with a p99 that many times its own.
func incast(tail time.Duration, parts ...float64) func(*Host) {
	return after(func(t test) {
		t.Incast = &host.Incast{Alone: t.Runs[0], Senders: []string{"b", "c", "d"}}
		for _, part := range parts {
			run := t.Runs[0]
			run.Bytes, run.Loaded.P99 = uint64(part*40e9), tail*run.Loaded.P99
			if part == 0 {
				run.Elapsed, run.Failure = 0, silence
			}
			t.Incast.Together = append(t.Incast.Together, run)
		}
	})
}

func cnps(handled uint64) func(test) {
	return func(t test) {
		t.peer.Watch(Moved{host.ECNMarked: 9000, host.CNPsSent: 900})
		t.own.Watch(Moved{host.CNPsHandled: handled})
	}
}

var pathSuite = Suite{
	"burst.session": {
		{Name: "provider crash", Change: after(func(t test) { t.Lost = &host.Lost{Host: "sample", Local: true, Detail: "SIGSEGV"} }), Want: "fail burst.worker-crashed"},
		{Name: "peer killed", Change: after(func(t test) { t.Lost, t.Runs[0].Failure = &host.Lost{Host: "peer", Detail: "closed"}, silence }), Want: "fail burst.peer-lost"},
		{Name: "peer silent", Change: after(func(t test) { t.Lost = &host.Lost{Host: "peer", Silent: true} }), Want: "fail burst.path-lost"},
		{Name: "silent because our cable was pulled", Change: after(func(t test) { t.Lost = &host.Lost{Host: "peer", Silent: true}; t.own.Unplug(0) }), Want: "fail link.no-carrier"},
		{Name: "whole", Change: after(nil), Want: "pass burst.load-ok", Says: "320 Gb/s"},
		{Name: "stopped", Change: after(func(t test) { t.Stopped, t.Cells, t.Rails, t.Runs = true, nil, nil, nil }), Want: "unknown burst.stopped"},
	},
	"burst.compare": {
		{Name: "versions", Change: after(func(t test) { t.fail(0).Remote.GID.Version = 1 }), Want: "fail burst.version-differs"},
		{Name: "families", Change: after(func(t test) { t.fail(0).Remote.GID.Address = netip.MustParseAddr("2001:db8::1") }), Want: "fail burst.family-differs"},
		{Name: "MTUs", Change: after(func(t test) { t.peer.EachRail(func(rail int) { t.peer.Netdev(rail).MTU.Value = 1500 }) }), Want: "warn burst.mtu-differs", Commands: []string{"ip link set dev eth0 mtu 9000"}},
		{Name: "one of the peer's ports has the odd MTU", Change: after(func(t test) { t.peer.Netdev(1).MTU.Value = 1500 }), Want: "warn link.mtu-differs", Says: "On peer"},
		{Name: "classes", Change: after(func(t test) { t.Cells[0][0].Remote.Class = 160 }), Want: "warn burst.class-differs"},
		{Name: "PFC", Change: after(func(t test) { t.peer.EachRail(func(rail int) { t.peer.DCB(rail).PFC.Value = 0 }) }), Want: "warn burst.pfc-differs"},
		{Name: "speeds", Change: after(func(t test) { t.peer.EachRail(func(rail int) { t.peer.Netdev(rail).Mbps.Value = 200_000 }) }), Want: "info burst.speed-differs"},
		{Name: "firmware", Change: after(func(t test) { t.peer.Device(0).Firmware.Value = "28.39" }), Want: "info burst.firmware-differs"},
		{Name: "other MTUs with the same RoCE MTU", Change: after(func(t test) { t.peer.Netdev(0).MTU.Value = 4200 }), Want: "pass burst.hosts-agree"},
		{Name: "the peer's PFC is hidden", Change: after(func(t test) { Unseen(&t.peer.Netdev(0).DCB, host.Unsupported) }), Want: "unknown burst.compare-unknown"},
	},
	"burst.matrix": {
		{Name: "full mesh", Change: after(test.mesh), Want: "pass burst.reachable"},
		{Name: "rail-only", Change: after(nil), Want: "info burst.rail-only"},
		{Name: "two planes", Change: after(func(t test) { t.Cells[0][1].Works, t.Cells[1][0].Works = true, true }), Want: "info burst.partly-reachable"},
		{Name: "an extra port here", Change: after(func(t test) {
			for row := range t.Cells {
				t.Cells[row] = t.Cells[row][:3]
			}
		}), Want: "info burst.no-counterpart"},
		{Name: "dead rail", Change: after(func(t test) { t.fail(2) }), Want: "fail burst.dead-rail", Says: "mlx5_2/1 and peer:mlx5_2/1"},
		{Name: "dead port in a mesh", Change: after(func(t test) {
			t.mesh()
			for column := range t.Cells[1] {
				t.Cells[1][column].Works = false
			}
		}), Want: "fail burst.dead-rail", Says: "this host's side"},
		{Name: "dead because the peer's port is down", Change: after(func(t test) { t.fail(2); t.peer.Unplug(2) }), Want: "fail link.no-carrier", Says: "On peer"},
		{Name: "nothing at all", Change: after(func(t test) { t.own.EachRail(func(rail int) { t.fail(rail) }) }), Want: "fail burst.unreachable"},
		{Name: "filtered", Change: after(func(t test) { cell := t.fail(0); cell.Out, cell.Back = arrived, arrived }), Want: "fail burst.roce-filtered"},
		{Name: "wrong GID", Change: after(func(t test) {
			cell := t.fail(0)
			cell.Out, cell.Back, cell.WorksWith = arrived, arrived, []host.GID{{Index: 5}, {Index: 3}}
		}), Want: "fail burst.wrong-gid"},
		{Name: "cables swapped", Change: after(func(t test) { t.fail(0); t.fail(1); t.Cells[0][1].SameLink, t.Cells[1][0].SameLink = true, true }), Want: "fail burst.crossed-rails"},
		{Name: "IP strays to another port", Change: after(func(t test) { cell := t.fail(0); cell.Out, cell.Back = arrived, arrived; cell.Back.Netdev = "eth1" }), Want: "fail burst.crossed-rails"},
		{Name: "addresses in another order", Change: after(func(t test) {
			for row := range 2 {
				t.Cells[row][0], t.Cells[row][1] = t.Cells[row][1], t.Cells[row][0]
			}
		}), Want: "warn burst.crossed-rails"},
		{Name: "registration fails", Change: after(func(t test) { t.fail(0).Failure = &host.VerbFailure{Verb: "ibv_reg_mr", Errno: 12, OnPeer: true} }), Want: "fail burst.verb-failed", Says: "On peer:mlx5_0/1, ibv_reg_mr ran out of memory"},
		{Name: "no ports on the peer", Change: after(func(t test) {
			t.Cells, t.Rails, t.Runs = nil, nil, nil
			t.peer.EachRail(func(rail int) { t.peer.Port(rail).LinkLayer.Value = "InfiniBand" })
		}), Want: "fail burst.no-port"},
		{Name: "stopped before the matrix", Change: after(func(t test) { t.Stopped, t.Cells = true, nil }), Want: "unknown burst.stopped"},
	},
	"burst.flows": {
		{Name: "a black hole", Change: after(func(t test) { t.Rails[1].Flows[2] = host.Flow{Label: 0x12345, Failure: silence} }), Want: "fail burst.bad-flows", Says: "1 of 32 flows to peer:mlx5_1/1 lose packets: UDP source ports 58177"},
		{Name: "a lossy member", Change: after(func(t test) {
			for i := range 16 {
				t.Rails[0].Flows[i].Messages, t.Rails[0].Flows[i].Stalls = 40, 12
			}
		}), Want: "fail burst.bad-flows", Says: "16 of 32"},
		{Name: "even loss", Change: after(func(t test) {
			for i := range t.Rails[0].Flows {
				t.Rails[0].Flows[i].Stalls = uint64(i % 7)
			}
		}), Want: "pass burst.flows-alike"},
		{Name: "all dead", Change: after(func(t test) { t.Rails[0].Flows = []host.Flow{{Failure: silence}, {Failure: silence}} }), Want: "unknown burst.flows-unknown"},
	},
	"burst.size": {
		{Name: "small hop", Change: after(func(t test) { t.Rails[0].PassingMTU, t.Rails[0].LargestPacket = 1024, 1500 }), Want: "fail burst.path-mtu", Says: "up to 1500 bytes"},
		{Name: "full size", Change: after(nil), Want: "pass burst.size-ok"},
		{Name: "large UDP passes and no RDMA does", Change: after(func(t test) { t.Rails[0].PassingMTU, t.Rails[0].LargestPacket = 0, 9000 }), Want: "unknown burst.size-unknown"},
	},
	"burst.dscp": {
		{Name: "the whole byte cleared on the way back", Change: after(func(t test) { t.Rails[0].Back.Remarked, t.Rails[0].Back.Cleared = 8, 8 }), Want: "fail burst.dscp-rewritten", Says: "from peer"},
		{Name: "the fabric classifies unmarked traffic", Change: after(func(t test) { t.Rails[0].Local.Class, t.Rails[0].Out.Remarked, t.Rails[0].Out.DSCP = 0, 8, 26 }), Want: "info burst.dscp-rewritten"},
		{Name: "a firewall", Change: after(func(t test) { t.Rails[0].Out.Received = 0 }), Want: "unknown burst.probes-unknown"},
	},
	"burst.ecn-bits": {
		{Name: "cleared", Change: after(func(t test) { t.Rails[0].Out.Cleared = 8 }), Want: "warn burst.ecn-cleared"},
		{Name: "marked", Change: after(func(t test) { t.Rails[0].Out.Marked = 8 }), Want: "pass burst.ecn-kept"},
		{Name: "a firewall", Change: after(func(t test) { t.Rails[0].Out.Received = 0 }), Want: "unknown burst.probes-unknown"},
	},
	"burst.load": {
		{Name: "died", Change: after(func(t test) { t.Runs[0].Failure = silence; t.own.Watch(Moved{host.RetriesExhausted: 4}) }), Want: "fail burst.path-lost"},
		{Name: "protection error", Change: after(func(t test) { t.Runs[0].Failure = &host.VerbFailure{Verb: "completion", Status: 4} }), Want: "fail burst.completion-failed", Says: "IOMMU or ACS"},
		{Name: "corrupt", Change: after(func(t test) { t.Runs[0].Corrupt = "byte 7" }), Want: "fail burst.corrupt"},
		{Name: "one queue pair takes all", Change: after(func(t test) { t.Runs[0].Flows[0].Messages = 1e6 }), Want: "warn burst.unfair"},
		{Name: "too few messages to share", Change: after(func(t test) { t.Runs[0].Bytes, t.Runs[0].Flows = 3e6, []host.Flow{{Messages: 3}, {}, {}, {}} }), Want: "pass burst.load-ok"},
		{Name: "nothing completed", Change: after(func(t test) { t.Runs[0].Bytes, t.Runs[0].Verified = 0, false }), Want: "unknown burst.load-unknown"},
	},
	"burst.marking": {
		{Name: "marks", Change: after(func(t test) { t.Runs[0].Probes.Marked = 3 }), Want: "info burst.path-marks"},
		{Name: "none", Change: after(nil), Want: "info burst.path-unmarked"},
	},
	"burst.incast": {
		{Name: "a long tail", Change: incast(40, 0.33, 0.33, 0.33), Want: "warn burst.incast"},
		{Name: "a starved sender", Change: incast(3, 0.9, 0.05, 0.05), Want: "warn burst.incast"},
		{Name: "a fair share", Change: incast(3, 0.33, 0.33, 0.33), Want: "info burst.incast"},
		{Name: "no bottleneck", Change: incast(1, 1, 1, 1), Want: "pass burst.no-incast"},
		{Name: "a sender cannot connect", Change: incast(1, 0.5, 0.5, 0), Want: "unknown burst.incast-unknown"},
	},
	"burst.tcp": {
		{Name: "compared", Change: after(func(t test) { tcp := t.Runs[0]; tcp.Bytes, tcp.CPU = 10e9, 8*time.Second; t.TCP = &tcp }), Want: "info burst.versus-tcp", Says: "0.05 and 0.8 CPU seconds per GB"},
		{Name: "refused", Change: after(func(t test) { t.TCP = &host.Run{Local: t.Runs[0].Local, Failure: &host.VerbFailure{Detail: "refused"}} }), Want: "unknown burst.tcp-unknown"},
	},
	"burst.cnp": {
		{Name: "lost", Change: after(cnps(0)), Want: "warn burst.cnp-lost"},
		{Name: "delivered", Change: after(cnps(850)), Want: "pass burst.cnp-delivered"},
		{Name: "not counted", Change: after(func(t test) { cnps(0)(t); delete(t.own.Counters[0].Deltas, host.CNPsHandled) }), Want: "unknown burst.cnp-unknown"},
	},
}
