// Package control holds the calls that the lab makes to the agent in a guest, over a virtio serial port.
package control

import "time"

// Script is a bash script to run as root.
type Script struct {
	Text  string
	Limit time.Duration
}

// Outcome is what a script left behind. Elapsed is measured inside the guest.
type Outcome struct {
	Stdout, Stderr string
	ExitCode       int
	Elapsed        time.Duration
}

// TerminalSpec starts a script on a pseudo-terminal.
type TerminalSpec struct {
	Script     string
	Cols, Rows int
}

// Keys are bytes typed into an open terminal.
type Keys struct {
	Terminal int
	Bytes    []byte
}
