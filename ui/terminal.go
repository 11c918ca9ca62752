package ui

import (
	"context"
	"errors"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"
)

// occupyTerminal shows a model until it quits or a signal ends it, and leaves the terminal as it was. Bubble Tea
// handles every such signal but SIGHUP.
func occupyTerminal(model tea.Model) error {
	hangUp, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP)
	defer stop()
	_, err := tea.NewProgram(model, tea.WithContext(hangUp)).Run()
	if errors.Is(err, tea.ErrInterrupted) || hangUp.Err() != nil {
		return nil
	}
	return err
}
