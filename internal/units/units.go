// Package units writes quantities for people.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Round writes a number with three significant digits, and whole numbers in full.
func Round(value float64) string {
	decimals := 0
	if size := math.Abs(value); size > 0 && size < 100 {
		decimals = min(6, 2-int(math.Floor(math.Log10(size))))
	}
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	if decimals > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

func scaled(value, step float64, prefixes ...string) (number, prefix string) {
	i := 0
	for ; value >= step && i < len(prefixes)-1; i++ {
		value /= step
	}
	return Round(value), prefixes[i]
}

// Short writes 1234567 as 1.23M.
func Short(value float64) string {
	number, prefix := scaled(value, 1000, "", "k", "M", "G", "T")
	return number + prefix
}

// BitRate writes bits per second.
func BitRate(bitsPerSecond float64) string {
	number, prefix := scaled(bitsPerSecond, 1000, "", "k", "M", "G")
	return number + " " + prefix + "b/s"
}

// Bytes writes a size in binary units.
func Bytes(size uint64) string {
	number, prefix := scaled(float64(size), 1024, "", "Ki", "Mi", "Gi", "Ti")
	return number + " " + prefix + "B"
}

// Count writes "1 port" or "8 ports".
func Count[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins names, and counts those past the first few.
func List(names []string) string {
	const shown = 4
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown-1], ", "), len(names)-shown+1)
}

// OnOff writes a switch's position.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
