package main

import "github.com/spf13/cobra"

func (inv *invocation) handoffCommands() []*cobra.Command { return nil }
