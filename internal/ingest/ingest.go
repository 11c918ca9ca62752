// Package ingest builds a snapshot from other people's files: archives of sysfs, and what the usual tools print.
package ingest

import (
	"errors"
	"io"

	"rocedoc/host"
)

// Read takes a file or a folder.
func Read(path string) (*host.Snapshot, error) { return nil, errors.ErrUnsupported }

// ReadStream takes one file's content. name is for messages.
func ReadStream(name string, content io.Reader) (*host.Snapshot, error) {
	return nil, errors.ErrUnsupported
}
