package ui

import tea "charm.land/bubbletea/v2"

var referenceKeys []binding

// lookUp takes the messages that open or drive the reference screens.
func (a *app) lookUp(tea.Msg) (cmd tea.Cmd, taken bool) { return nil, false }
