// Package collect builds a snapshot from the running host or a saved tree. Every fact is read on its own, in
// parallel and under a deadline, so one that hangs or is denied costs no other.
package collect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"rocedoc/host"
	"rocedoc/internal/kernel"
	"rocedoc/internal/sysfs"
)

// DefaultDeadline is long enough for a slow firmware command, and short enough to wait out during an outage.
const DefaultDeadline = 3 * time.Second

// Options say what to read.
type Options struct {
	Root   *sysfs.Root
	Filter Filter
	Peer   netip.Addr
	// PID names the judged process. With zero it is our own.
	PID int
	// Environ is our own environment. It is not consulted for a saved tree or another process.
	Environ []string
	// Env is laid over the judged process's environment.
	Env []host.Variable
	// Deadline applies to each read. Zero means DefaultDeadline.
	Deadline time.Duration
	// Progress, if set, gets a copy of the snapshot so far each time a group of sources has answered.
	Progress func(*host.Snapshot)
}

type collector struct {
	Options
	*results
	live bool
	// origin tells a missing file from one that was not saved, also where Root is a process's view of a live host.
	origin *sysfs.Root
	// view holds the judged process's mounts.
	view *sysfs.Root
	// namespace is where reads are made. Nil is our own.
	namespace *kernel.Namespace
	// forJob is set when there is a sign of a job, which makes some reads worth their cost.
	forJob bool
}

// results is shared by the collectors for this host and for a process's view of it.
type results struct {
	// mu guards the snapshot while reads are in flight.
	mu       sync.Mutex
	snapshot host.Snapshot
	reading  map[string]bool
	// reporting keeps progress reports in order.
	reporting sync.Mutex
}

// Snapshot reads the host. Its only errors are a filter that selects nothing and a process that cannot be read.
func Snapshot(options Options) (*host.Snapshot, error) {
	options.Deadline = cmp.Or(options.Deadline, DefaultDeadline)
	c := &collector{Options: options, results: &results{reading: map[string]bool{}}, live: !options.Root.IsTree(), origin: options.Root, view: options.Root}
	c.snapshot = host.Snapshot{Origin: host.Tree, Taken: time.Now(), Peer: options.Peer}
	if c.live {
		c.snapshot.Origin = host.Live
	}
	for _, name := range []string{"system", "RDMA", "network", "PCI"} {
		c.reading[name] = true
	}

	inside, err := c.enterProcess()
	if err != nil {
		return nil, err
	}

	var stages sync.WaitGroup
	defer stages.Wait()
	stages.Go(func() { c.stage("system", c.system) })
	if err := inside.listDevices(); err != nil {
		return nil, err
	}
	stages.Go(func() { c.stage("PCI", c.pci) })
	if inside.namespace != nil {
		stages.Go(c.outerNetdevs)
	}
	devicesRead := make(chan struct{})
	stages.Go(func() {
		defer close(devicesRead)
		inside.stage("RDMA", inside.devices)
	})
	inside.stage("network", func(reads *batch) { inside.network(reads, devicesRead) })
	return &c.snapshot, nil
}

// stage runs one group of sources to its end and reports progress.
func (c *collector) stage(name string, start func(*batch)) {
	reads := &batch{collector: c}
	start(reads)
	reads.Wait()
	if c.Progress == nil {
		return
	}
	c.reporting.Lock()
	defer c.reporting.Unlock()
	delete(c.reading, name)
	if len(c.reading) > 0 {
		partial := c.copySnapshot()
		partial.Reading = slices.Sorted(maps.Keys(c.reading))
		c.Progress(partial)
	}
}

// copySnapshot copies the lists whose elements are still being filled in. A stored value never changes.
func (c *collector) copySnapshot() *host.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	partial := c.snapshot
	partial.Netdevs.Value = slices.Clone(partial.Netdevs.Value)
	partial.PCI.Value = slices.Clone(partial.PCI.Value)
	partial.Devices.Value = slices.Clone(partial.Devices.Value)
	for i := range partial.Devices.Value {
		device := &partial.Devices.Value[i]
		device.Ports = slices.Clone(device.Ports)
	}
	return &partial
}

func (c *collector) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// batch is a set of reads in flight.
type batch struct {
	*collector
	sync.WaitGroup
}

// gather starts a read whose result goes into the snapshot.
func gather[T any](reads *batch, into *host.Fact[T], source string, read func(source string) (T, error)) {
	reads.Go(func() {
		fact := observe(reads.collector, source, read)
		reads.update(func() { *into = fact })
	})
}

// observe makes one read and waits for it, up to the deadline.
func observe[T any](c *collector, source string, read func(source string) (T, error)) host.Fact[T] {
	value, err := Within(c.Deadline, func() (T, error) {
		return kernel.In(c.namespace, func() (T, error) { return read(source) })
	})
	return sysfs.FactOf(c.origin, source, value, err)
}

// ErrNoAnswer is a read that ran past its deadline.
var ErrNoAnswer = errors.New("no answer")

// Within gives up on a read at the deadline. A system call cannot be cancelled, so the read is left behind.
func Within[T any](deadline time.Duration, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	timer := time.NewTimer(deadline)
	defer timer.Stop()
	select {
	case outcome := <-done:
		return outcome.value, outcome.err
	case <-timer.C:
		var none T
		return none, fmt.Errorf("%w in %s", ErrNoAnswer, deadline)
	}
}

// holding is a fact with the state and source of another.
func holding[T, U any](value T, like host.Fact[U]) host.Fact[T] {
	return host.Fact[T]{Value: value, State: like.State, Source: like.Source, Detail: like.Detail}
}
