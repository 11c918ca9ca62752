package ui

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"rocedoc/ui/internal/paint"
)

// prompt takes one line of input in the footer.
type prompt struct {
	label string
	input textinput.Model
	// accept acts on the text. An error keeps the prompt open.
	accept  func(text string) (tea.Cmd, error)
	problem string
}

func newPrompt(label, text string, accept func(string) (tea.Cmd, error)) *prompt {
	input := textinput.New()
	// A drawn cursor would blink, and so write to an idle screen.
	input.SetVirtualCursor(false)
	// This key would run a clipboard program on the remote host; the terminal's own paste works.
	input.KeyMap.Paste.SetEnabled(false)
	input.CharLimit = 60
	input.SetValue(text)
	input.Focus()
	return &prompt{label: label + ": ", input: input, accept: accept}
}

// update reports whether the prompt is done.
func (p *prompt) update(message tea.Msg) (cmd tea.Cmd, done bool) {
	p.problem = ""
	if pressed, ok := message.(tea.KeyPressMsg); ok {
		switch {
		case is(pressed, keyBack):
			return nil, true
		case is(pressed, keyOpen):
			cmd, err := p.accept(p.input.Value())
			if err != nil {
				p.problem = err.Error()
			}
			return cmd, err == nil
		}
	}
	p.input, _ = p.input.Update(message)
	return nil, false
}

func (p *prompt) view() (line paint.Line, cursor int) {
	label := paint.Accent.Of(p.label)
	beforeCursor := string([]rune(p.input.Value())[:p.input.Position()])
	return paint.Join(label, paint.Plain.Of(p.input.Value())), label.Width() + paint.Plain.Of(beforeCursor).Width()
}
