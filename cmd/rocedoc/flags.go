package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"rocedoc/internal/jobenv"
	"rocedoc/internal/source"
)

// invocation is one run's flags and outcome.
type invocation struct {
	from       source.Source
	peer       string
	env        []string
	format     format
	exitStatus int
}

// addHostFlags adds the flags of every command that can read any host.
func (inv *invocation) addHostFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&inv.peer, "peer", "", "also work out the path to this `ADDRESS`; sends no packet")
	flags.StringVar(&inv.from.Root, "root", "", "read a saved `DIR` that holds sys, proc, etc and dev, and not this host")
	flags.StringVar(&inv.from.From, "from", "", "read a capture, a sysfs archive, a sosreport or saved tool output at `PATH`; - is stdin")
	flags.BoolVar(&inv.from.Demo, "demo", false, "use the built-in sample host")
	inv.addViewFlags(cmd)
}

// addViewFlags adds those that also apply where only this host will do.
func (inv *invocation) addViewFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&inv.from.Filter.Devices, "device", nil, "judge only these devices: a `NAME` or glob, with :PORT for one port")
	flags.StringSliceVar(&inv.from.Filter.Exclude, "exclude", nil, "leave these devices out: a `NAME` or glob, with :PORT for one port")
	flags.StringArrayVar(&inv.env, "env", nil, "judge the job as if it had `NAME=VALUE` set")
	inv.addFormatFlag(cmd)
	flags.SortFlags = false
}

// source checks the flags and returns where the facts come from.
func (inv *invocation) source(cmd *cobra.Command) (from source.Source, err error) {
	from = inv.from
	from.Environ = os.Environ()
	// An unset shell variable must not quietly turn a saved tree into this host.
	if cmd.Flags().Changed("root") && from.Root == "" {
		return from, errors.New("--root is empty")
	}
	if from.Demo && from.Root != "" {
		return from, errors.New("--demo and --root name two different hosts; give one")
	}
	if cmd.Flags().Changed("peer") {
		if from.Peer, err = source.ParsePeer(inv.peer); err != nil {
			return from, fmt.Errorf("--peer: %w", err)
		}
	}
	if from.Env, err = jobenv.FromFlags(inv.env); err != nil {
		return from, err
	}
	from.Profiles, err = loadProfiles()
	return from, err
}
