package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rocedoc/internal/diagnosis"
	"rocedoc/internal/output"
)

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

func (inv *invocation) addFormatFlag(cmd *cobra.Command) {
	cmd.Flags().Var(&inv.format, "format", "how to print the result (default text)")
}

// conclude prints a report and takes the exit status from it.
func (inv *invocation) conclude(report *diagnosis.Report) error {
	inv.exitStatus = exitStatusOf(report)
	if inv.format == formatJSON {
		return output.JSON(os.Stdout, report)
	}
	return output.Text(os.Stdout, report)
}
