package main

import "github.com/spf13/cobra"

func learnCommand() *cobra.Command { return &cobra.Command{Use: "learn"} }
