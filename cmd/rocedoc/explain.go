package main

import "github.com/spf13/cobra"

func (inv *invocation) explainCommand() *cobra.Command { return &cobra.Command{Use: "explain"} }
