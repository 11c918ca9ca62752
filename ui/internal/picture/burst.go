package picture

import (
	"strings"

	"rocedoc/checks"
	"rocedoc/host"
	"rocedoc/internal/units"
	"rocedoc/ui/internal/paint"
)

// signal is one row of the live screen: the sum of some meanings' rates.
type signal struct {
	label    string
	meanings []host.Meaning
	check    string
	format   func(perSecond float64) string
}

func perSecond(rate float64) string { return units.Short(rate) + "/s" }

var troubleSignals = []signal{
	{"loss", []host.Meaning{host.SequenceNAKs, host.OutOfSequence}, "burst.loss", perSecond},
	{"resends", []host.Meaning{host.Retransmits}, "burst.retransmission", perSecond},
	{"paused", []host.Meaning{host.PauseReceivedMicros, host.PauseSentMicros}, "burst.pause", func(us float64) string { return units.Round(us/1e4) + "%" }},
	{"ECN, CNP", []host.Meaning{host.ECNMarked, host.CNPsHandled}, "burst.ecn", perSecond},
	{"link errors", []host.Meaning{host.LinkErrors, host.LinkDowns}, "burst.link", perSecond},
}

func trafficSignal(label string, counters *host.PortCounters, bytes, packets host.Meaning) signal {
	if counters.Deltas[bytes].Known() {
		return signal{label, []host.Meaning{bytes}, "burst.traffic", func(rate float64) string { return units.BitRate(8 * rate) }}
	}
	return signal{label, []host.Meaning{packets}, "burst.traffic", func(rate float64) string { return units.Short(rate) + " pkt/s" }}
}

func (s signal) rates(counters *host.PortCounters) (rates []float64, known bool) {
	for _, meaning := range s.meanings {
		delta := counters.Deltas[meaning]
		known = known || delta.Known() && delta.Value.Stopped == ""
		for i, rate := range delta.Value.Rates {
			if i == len(rates) {
				rates = append(rates, 0)
			}
			rates[i] += rate
		}
	}
	return rates, known
}

func charts(c Canvas) []paint.Line {
	lines := []paint.Line{c.portStrip(checks.Burst)}
	counters := c.port().Counters()
	switch {
	case counters == nil && len(c.Report.Host.Counters) > 0 || !c.port().Transport.IsRoCE():
		return append(lines, paint.Dim.Of("This port is not watched: it is not a RoCE port in use."))
	case counters == nil || counters.Elapsed == 0:
		return append(lines, paint.Dim.Of("Reading the counters…"))
	}
	var trouble []signal
	var unseen []string
	for _, one := range troubleSignals {
		if _, known := one.rates(counters); known {
			trouble = append(trouble, one)
		} else {
			unseen = append(unseen, one.label)
		}
	}
	const tallest = 6
	spare := c.Height - 1 - len(trouble) - min(len(unseen), 1)
	height := min(max(spare/2, 1), tallest)
	lines = append(lines, c.chart(trafficSignal("sent", counters, host.TxBytes, host.TxPackets), counters, min(max(spare-height, 1), tallest), paint.Accent)...)
	lines = append(lines, c.chart(trafficSignal("received", counters, host.RxBytes, host.RxPackets), counters, height, paint.Good)...)
	for _, one := range trouble {
		tone := paint.Plain
		if status := c.status(c.port().Name, one.check); status.IsAlarm() {
			tone = paint.ToneOf(status)
		}
		lines = append(lines, c.chart(one, counters, 1, tone)...)
	}
	if len(unseen) > 0 {
		lines = append(lines, paint.Dim.Of("no counter for: "+strings.Join(unseen, "; ")))
	}
	return lines
}

func (c Canvas) chart(s signal, counters *host.PortCounters, height int, tone paint.Tone) []paint.Line {
	const labelWidth, valueWidth, peakWidth = 12, 14, 17
	rates, known := s.rates(counters)
	width := c.Width - labelWidth - valueWidth - peakWidth
	lines := paint.Chart(rates, width, height, tone)
	_, peak := paint.Recent(rates, width)
	now := "?"
	if known && len(rates) > 0 {
		now = s.format(rates[len(rates)-1])
	}
	for i := range lines {
		var legend, scale paint.Line
		if i == 0 {
			legend = paint.Join(paint.Plain.Of(s.label).Pad(labelWidth), c.judged(now, c.port().Name, s.check))
			scale = paint.Dim.Of(" peak " + s.format(peak))
		}
		lines[i] = paint.Join(legend.Pad(labelWidth+valueWidth-1), paint.Dim.Of("│"), lines[i], scale)
	}
	return lines
}
