// Package capture keeps a snapshot in a file, and opens it again anywhere.
package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"rocedoc/host"
	"rocedoc/internal/textfile"
)

const (
	// Format is the version of the file. It rises only when an older program would misread a newer file.
	Format = 1
	// MaxSize bounds one capture.
	MaxSize = 64 << 20
	// marker is the first key of every capture.
	marker = `"rocedoc_capture"`
)

// ErrForeign says that some text is not a capture at all.
var ErrForeign = errors.New("not a rocedoc capture")

type file struct {
	Format   int            `json:"rocedoc_capture"`
	Snapshot *host.Snapshot `json:"snapshot"`
}

// Encode returns the content of a capture file.
func Encode(snapshot *host.Snapshot) ([]byte, error) {
	var indented bytes.Buffer
	encoder := json.NewEncoder(&indented)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(file{Format, snapshot}); err != nil {
		return nil, err
	}
	data := fold(indented.Bytes())
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the capture would be larger than the limit of %d MiB", MaxSize>>20)
	}
	return data, nil
}

// fold puts each small object or list on one line. Lines stay short, since pdsh and srun break long ones.
func fold(indented []byte) []byte {
	const width = 200
	var folded []byte
	var open []int
	for line := range bytes.Lines(indented) {
		folded = append(folded, line...)
		switch text := bytes.TrimSpace(line); {
		case text[len(text)-1] == '{' || text[len(text)-1] == '[':
			open = append(open, len(folded)-1)
		case text[0] == '}' || text[0] == ']':
			start := open[len(open)-1]
			open = open[:len(open)-1]
			if body := folded[start:]; len(body)-bytes.Count(body, []byte("\t")) <= width && len(open) > 0 {
				// Inside a JSON string, tabs and line ends are escaped.
				folded = append(append(folded[:start], layout.Replace(string(body))...), '\n')
			}
		}
	}
	return folded
}

var layout = strings.NewReplacer(",\n", ", ", "\n", "", "\t", "")

// Read opens a capture file.
func Read(path string) (*host.Snapshot, error) {
	text, err := textfile.Read(path, MaxSize)
	if err != nil {
		return nil, err
	}
	snapshot, err := Decode([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return snapshot, nil
}

// Decode reads the content of a capture file. It passes over fields that a later program added.
func Decode(data []byte) (*host.Snapshot, error) {
	if !bytes.Contains(data, []byte(marker)) {
		return nil, ErrForeign
	}
	var content file
	err := json.NewDecoder(bytes.NewReader(data)).Decode(&content)
	switch {
	case content.Format > Format:
		return nil, fmt.Errorf("the capture has format %d, and this rocedoc reads up to format %d; use a newer one", content.Format, Format)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the capture is cut short; copy it again")
	case err != nil:
		return nil, fmt.Errorf("the capture is damaged: %w", err)
	case content.Format < 1 || content.Snapshot == nil:
		return nil, errors.New("the capture is damaged: it has no format number or no snapshot")
	}
	return content.Snapshot, nil
}
