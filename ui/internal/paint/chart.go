package paint

import (
	"math"
	"slices"
	"strings"
)

var eighths = []rune(" ▁▂▃▄▅▆▇█")

// Recent returns the values that a chart of that width shows, and the largest of them.
func Recent(values []float64, width int) (shown []float64, peak float64) {
	shown = values[max(0, len(values)-max(width, 0)):]
	if len(shown) > 0 {
		peak = slices.Max(shown)
	}
	return shown, peak
}

// Chart draws one bar for each value, the newest at the right, scaled from zero to the peak. Anything above
// zero shows, so that a single loss is not rounded away.
func Chart(values []float64, width, height int, tone Tone) []Line {
	shown, peak := Recent(values, width)
	lines := make([]Line, height)
	for row := range height {
		var bars strings.Builder
		for _, value := range shown {
			level := 0
			if value > 0 {
				level = int(math.Ceil(value/peak*float64(8*height))) - 8*(height-1-row)
			}
			bars.WriteRune(eighths[min(max(level, 0), 8)])
		}
		lines[row] = Join(Gap(width-len(shown)), tone.Of(bars.String()))
	}
	return lines
}
