//go:build !linux

package ladder

import (
	"context"

	"rocedoc/host"
	"rocedoc/internal/kernel"
	"rocedoc/internal/pairing"
	"rocedoc/internal/source"
)

// Run says that a burst needs Linux.
func Run(context.Context, source.Source, []pairing.Peer, Plan, func(*host.Snapshot)) (*host.Snapshot, error) {
	return nil, kernel.Available()
}
