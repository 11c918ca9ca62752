// Package coverage says how much of a host other people's files show, and what to ask for next.
package coverage

import "rocedoc/checks"

// Checks returns the checks, which belong to the link layer.
func Checks() []checks.Check { return nil }
