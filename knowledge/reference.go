package knowledge

import (
	"embed"
	"io/fs"
)

//go:embed reference/*.toml
var reference embed.FS

// Reference holds the glossary, the counters' meanings and the error signatures. The files' names and layout are
// rocedoc's own, and may change.
func Reference() fs.FS { return reference }
