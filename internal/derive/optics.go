package derive

import (
	"fmt"
	"math"
	"slices"

	"rocedoc/host"
)

// darkness is the receive power in mW, -30 dBm, below which a lane has no light at all.
const darkness = 0.001

// LitLevels leaves out the lanes that receive no light, which on a working link are lanes that it does not use, and
// the monitors that a module leaves at zero.
func LitLevels(module host.Transceiver) []host.Level {
	dark := map[int]bool{}
	for _, level := range module.Levels {
		if level.Quantity == host.RxPower && level.Value < darkness {
			dark[level.Lane] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(module.Levels), func(level host.Level) bool {
		ofLane := level.Quantity != host.Temperature && level.Quantity != host.Voltage
		return level.Value == 0 || ofLane && dark[level.Lane]
	})
}

// WeakestLight returns the lowest receive power of the lanes that have any.
func WeakestLight(module host.Transceiver) (weakest host.Level, found bool) {
	for _, level := range LitLevels(module) {
		if level.Quantity == host.RxPower && (!found || level.Value < weakest.Value) {
			weakest, found = level, true
		}
	}
	return weakest, found
}

// IsDark reports whether a module measures the light that it receives, and finds none.
func IsDark(module host.Transceiver) bool {
	_, lit := WeakestLight(module)
	return !lit && slices.ContainsFunc(module.Levels, func(level host.Level) bool {
		return level.Quantity == host.RxPower && level.Limits != host.LevelLimits{}
	})
}

// Reading writes a value of a quantity in the unit that people use for it.
func Reading(quantity host.Quantity, value float64) string {
	switch quantity {
	case host.Temperature:
		return fmt.Sprintf("%.1f C", value)
	case host.Voltage:
		return fmt.Sprintf("%.2f V", value)
	case host.Bias:
		return fmt.Sprintf("%.1f mA", value)
	default:
		// A module's least step is 0.1 uW, or -40 dBm.
		return fmt.Sprintf("%.1f dBm", 10*math.Log10(max(value, 0.0001)))
	}
}
