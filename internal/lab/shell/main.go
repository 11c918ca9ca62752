// Command shell boots a lab and gives a person a root shell in its first guest.
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/charmbracelet/x/term"

	"rocedoc/internal/lab"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "lab shell:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	topologies := map[string]lab.Topology{"one": lab.OneHost(), "two": lab.TwoHosts(), "routed": lab.Routed()}
	if len(args) != 1 || topologies[args[0]] == nil {
		return fmt.Errorf("name one topology (one, two or routed), not %q", args)
	}
	topology := topologies[args[0]]
	cols, rows, err := term.GetSize(os.Stdout.Fd())
	if err != nil {
		return fmt.Errorf("needs a terminal: %w", err)
	}
	fmt.Println("Booting the guests. Leave the shell to stop them.")
	running, err := lab.Boot(topology)
	if err != nil {
		return err
	}
	defer running.Close()
	for _, machine := range topology[1:] {
		if machine.Router {
			continue
		}
		server := `setsid sh -c 'while :; do ib_write_bw -x 1 -D 20; sleep 1; done' >/dev/null 2>&1 &`
		if _, err := running.Guest(machine.Name).Output(server); err != nil {
			return err
		}
		fmt.Printf("Guest %s (%s) waits for: ib_write_bw -x 1 -D 20 ITS_ADDRESS\n", machine.Name, machine.NICs[0].Address)
	}

	terminal, err := running.Guest(topology[0].Name).Terminal(`cd; PS1='\h# ' exec bash --norc`, cols, rows)
	if err != nil {
		return err
	}
	cooked, err := term.MakeRaw(os.Stdin.Fd())
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(os.Stdin.Fd(), cooked) }()
	go func() { _, _ = io.Copy(terminal, os.Stdin) }()
	_, err = io.Copy(os.Stdout, terminal)
	return err
}
