package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rocedoc/internal/diagnosis"
	"rocedoc/internal/jobenv"
	"rocedoc/internal/output"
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

// format is the value of --format.
type format string

const formatJSON format = "json"

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "text|json" }

func (f *format) Set(value string) error {
	if *f = format(strings.ToLower(value)); *f != "text" && *f != formatJSON {
		return errors.New("it must be text or json")
	}
	return nil
}

// addHostFlags adds the flags of every command that can read any host.
func (inv *invocation) addHostFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&inv.peer, "peer", "", "also work out the path to this `ADDRESS`; sends no packet")
	flags.StringVar(&inv.from.Root, "root", "", "read a saved `DIR` that holds sys, proc, etc and dev, and not this host")
	flags.BoolVar(&inv.from.Demo, "demo", false, "use the built-in sample host")
	inv.addViewFlags(cmd)
}

// addViewFlags adds those that also apply where only this host will do.
func (inv *invocation) addViewFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&inv.from.Filter.Devices, "device", nil, "judge only these devices: a `NAME` or glob, with :PORT for one port")
	flags.StringSliceVar(&inv.from.Filter.Exclude, "exclude", nil, "leave these devices out: a `NAME` or glob, with :PORT for one port")
	flags.StringArrayVar(&inv.env, "env", nil, "judge the job as if it had `NAME=VALUE` set")
	flags.Var(&inv.format, "format", "how to print the result (default text)")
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

// conclude prints a report and takes the exit status from it.
func (inv *invocation) conclude(report *diagnosis.Report) error {
	inv.exitStatus = exitStatusOf(report)
	if inv.format == formatJSON {
		return output.JSON(os.Stdout, report)
	}
	return output.Text(os.Stdout, report)
}
