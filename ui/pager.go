package ui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"rocedoc/checks"
	"rocedoc/internal/diagnosis"
	"rocedoc/ui/internal/paint"
)

// pager scrolls text that may be longer than the screen.
type pager struct {
	top int
}

func (p *pager) scroll(pressed tea.KeyPressMsg, lines []paint.Line, height int) {
	p.top = max(min(p.top+step(pressed, height-2), len(lines)-height+1), 0)
}

func (p *pager) page(lines []paint.Line, height int) []paint.Line {
	if len(lines) <= height {
		return lines
	}
	top := max(min(p.top, len(lines)-height+1), 0)
	last := paint.Dim.Of("(end)")
	if below := len(lines) - top - height + 1; below > 0 {
		last = paint.Dim.Of(fmt.Sprintf("↓ %d more", below))
	}
	return append(paint.Fit(lines[top:], height-1), last)
}

// detailScreen shows one finding in full. It follows the finding through re-checks.
type detailScreen struct {
	pager
	opened diagnosis.Group
}

func (d *detailScreen) selected(s scene) (diagnosis.Group, bool) {
	groups := s.filter.apply(s.report.Groups())
	if at := slices.IndexFunc(groups, func(group diagnosis.Group) bool { return group.Key() == d.opened.Key() }); at >= 0 {
		return groups[at], true
	}
	return diagnosis.Group{}, false
}

func (d *detailScreen) lines(s scene) []paint.Line {
	if group, found := d.selected(s); found {
		return details(group, s, s.width)
	}
	return []paint.Line{paint.Strong.Of("No longer reported: " + d.opened.Title), nil, paint.Dim.Of("esc goes back to what is reported now.")}
}

func (d *detailScreen) press(pressed tea.KeyPressMsg, s scene) {
	d.scroll(pressed, d.lines(s), s.height)
}
func (d *detailScreen) view(s scene) []paint.Line { return d.page(d.lines(s), s.height) }
func (*detailScreen) keys(scene) []binding {
	return []binding{keyScroll, keyBack, keyConcept, keyCopy, keyNote, keyRecheck}
}

// helpScreen lists the bindings themselves, so it cannot fall behind them.
type helpScreen struct {
	pager
	noFinding
}

func (*helpScreen) lines() []paint.Line {
	var marks paint.Line
	for _, status := range []checks.Status{checks.Fail, checks.Warn, checks.Pass, checks.Info, checks.Unknown, checks.Blocked, checks.Skip} {
		marks = paint.Join(marks, paint.Mark(status), paint.Plain.Of(" "+string(status)+"   "))
	}
	lines := []paint.Line{paint.Strong.Of("rocedoc never changes the host, and sends traffic only when you agree."), marks, nil}
	for _, b := range slices.Concat(allKeys, referenceKeys) {
		lines = append(lines, paint.Join(paint.Accent.Of(b.Help().Key).Pad(paint.LabelWidth), paint.Plain.Of(b.long)))
	}
	return lines
}

func (h *helpScreen) press(pressed tea.KeyPressMsg, s scene) { h.scroll(pressed, h.lines(), s.height) }
func (h *helpScreen) view(s scene) []paint.Line              { return h.page(h.lines(), s.height) }
func (*helpScreen) keys(scene) []binding                     { return []binding{keyScroll, keyBack} }
