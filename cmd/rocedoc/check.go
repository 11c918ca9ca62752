package main

import (
	"github.com/spf13/cobra"

	"rocedoc/internal/source"
)

func (inv *invocation) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Run every passive check and print the result; sends no packet",
		Example: "  rocedoc check --peer 192.0.2.7\n  rocedoc check --env NCCL_IB_TC=106 --format json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			from, err := inv.source(cmd)
			if err != nil {
				return err
			}
			return inv.check(from)
		},
	}
	inv.addHostFlags(cmd)
	return cmd
}

func (inv *invocation) check(from source.Source) error {
	report, err := from.Diagnose(nil)
	if err != nil {
		return err
	}
	return inv.conclude(report)
}
