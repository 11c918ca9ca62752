package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/BurntSushi/toml"
	"github.com/spf13/cobra"

	"rocedoc/internal/configdir"
	"rocedoc/internal/safetext"
	"rocedoc/profiles"
)

// loadProfiles reads the built-in profiles, those in the configuration folders, and then any others.
func loadProfiles(others ...string) (*profiles.Set, error) {
	installed, refused := configdir.Find("profiles")
	for _, reason := range refused {
		fmt.Fprintln(os.Stderr, "rocedoc:", safetext.Line(reason.Error()))
	}
	return profiles.Load(append(installed, others...)...)
}

func profilesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "profiles", Short: "List, show and test vendor profiles", Args: cobra.NoArgs, RunE: listProfiles}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the profiles and where each was read from", Args: cobra.NoArgs, RunE: listProfiles},
		&cobra.Command{Use: "show NAME", Short: "Print a profile with all that it inherits", Args: cobra.ExactArgs(1), RunE: showProfile},
		&cobra.Command{Use: "lint [FILE...]", Short: "Report the mistakes in these files and the installed profiles", RunE: lintProfiles},
	)
	return cmd
}

func listProfiles(*cobra.Command, []string) error {
	set, err := loadProfiles()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, profile := range set.All() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", safetext.Line(profile.Name), safetext.Line(profile.Title), safetext.Line(strings.Join(profile.Files, ", ")))
	}
	return table.Flush()
}

func showProfile(_ *cobra.Command, args []string) error {
	set, err := loadProfiles()
	if err != nil {
		return err
	}
	profile := set.Named(strings.ToLower(args[0]))
	if profile == nil {
		return fmt.Errorf("no profile is named %q; see rocedoc profiles list", args[0])
	}
	encoder := toml.NewEncoder(os.Stdout)
	encoder.Indent = ""
	return encoder.Encode(profile)
}

func lintProfiles(_ *cobra.Command, files []string) error {
	set, err := loadProfiles(files...)
	if err == nil {
		fmt.Printf("%d profiles, no mistakes\n", len(set.All()))
	}
	return err
}
