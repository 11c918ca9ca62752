package profiles

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"rocedoc/internal/textfile"
)

const maxFileSize = 256 << 10

//go:embed builtin/*.toml builtin/fixes/*.toml
var builtin embed.FS

// file is one parsed profile that is not yet laid over anything.
type file struct {
	path, text string
	name       string
	meta       toml.MetaData
	content    toml.Primitive
	// builtin files are validated by a test, and not at every start.
	builtin bool
}

// Load reads the built-in profiles and then each path: a profile, or a folder of them. A file whose name key
// is already known changes that profile; any other adds one.
func Load(paths ...string) (*Set, error) {
	files, err := readFiles(paths)
	if err != nil {
		return nil, err
	}
	// Every other profile starts from the generic one, so that one is finished first.
	slices.SortStableFunc(files, func(a, b file) int {
		return rankAfterGeneric(a.name) - rankAfterGeneric(b.name)
	})
	set := &Set{}
	for _, file := range files {
		if err := set.add(file); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func rankAfterGeneric(name string) int {
	if name == genericName {
		return 0
	}
	return 1
}

func readFiles(paths []string) ([]file, error) {
	var files []file
	names, _ := fs.Glob(builtin, "builtin/*.toml")
	for _, name := range names {
		text := builtinText(name)
		if name == "builtin/"+genericName+".toml" {
			text += builtinText("builtin/fixes/*.toml")
		}
		files = append(files, file{path: name, text: text, builtin: true})
	}
	for _, path := range paths {
		members, err := profileFiles(path)
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			text, err := textfile.Read(member, maxFileSize)
			if err != nil {
				return nil, err
			}
			// Text copied from a web page has no-break spaces, which neither TOML nor a shell takes for spaces.
			files = append(files, file{path: member, text: strings.ReplaceAll(text, "\u00a0", " ")})
		}
	}
	for i := range files {
		if err := files[i].parse(); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// builtinText joins the embedded files that match a pattern.
func builtinText(pattern string) string {
	var text strings.Builder
	names, _ := fs.Glob(builtin, pattern)
	for _, name := range names {
		data, _ := builtin.ReadFile(name)
		text.Write(data)
	}
	return text.String()
}

func profileFiles(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Reading the file reports the error with its name.
	}
	entries, err := os.ReadDir(path)
	var members []string
	for _, entry := range entries {
		// Editors leave dot files beside the ones they have open.
		if strings.EqualFold(filepath.Ext(entry.Name()), ".toml") && !strings.HasPrefix(entry.Name(), ".") {
			members = append(members, filepath.Join(path, entry.Name()))
		}
	}
	return members, err
}

func (f *file) parse() (err error) {
	if f.meta, err = toml.Decode(f.text, &f.content); err != nil {
		return f.tomlError(err)
	}
	var header struct {
		Format int    `toml:"format"`
		Name   string `toml:"name"`
	}
	if err := f.meta.PrimitiveDecode(f.content, &header); err != nil {
		return f.tomlError(err)
	}
	f.name = strings.ToLower(header.Name)
	switch {
	case header.Format > Format:
		return f.errorAt("format", fmt.Sprintf("format %d is newer than this release reads (%d); upgrade rocedoc", header.Format, Format))
	case header.Format < 1:
		return f.errorAt("format", fmt.Sprintf("a profile starts with format = %d", Format))
	case f.name == "":
		return f.errorAt("name", `a profile needs a name, such as name = "mlx5"`)
	}
	return nil
}

func (s *Set) add(f file) error {
	profile := s.Named(f.name)
	if profile == nil {
		profile = &Profile{}
		if generic := s.Generic(); generic != nil {
			// Counter names are not inherited: another vendor's name may exist and mean something else.
			profile = &Profile{
				Match: Match{Kind: KindNIC}, Stack: generic.Stack, QoS: generic.QoS, Thresholds: generic.Thresholds,
				Fixes: maps.Clone(generic.Fixes), Notes: maps.Clone(generic.Notes),
			}
		}
		s.profiles = append(s.profiles, profile)
	}
	if f.defines("match", "models") {
		// The decoder would otherwise reuse the old list's elements and keep their fields.
		profile.Match.Models = nil
	}
	if err := f.meta.PrimitiveDecode(f.content, profile); err != nil {
		return f.tomlError(err)
	}
	profile.Name = f.name
	foldCase(profile)
	profile.Files = append(profile.Files, f.path)
	if f.builtin {
		return nil
	}
	return errors.Join(f.validate(profile, s.Generic())...)
}

// foldCase forgives capitals in the values that the kernel and this package spell in lower case.
func foldCase(profile *Profile) {
	profile.Match.Kind = Kind(strings.ToLower(string(profile.Match.Kind)))
	for i, driver := range profile.Match.Drivers {
		profile.Match.Drivers[i] = strings.ToLower(driver)
	}
	for _, aliases := range profile.Counters {
		for i := range aliases {
			aliases[i].From = CounterSource(strings.ToLower(string(aliases[i].From)))
		}
	}
}

// defines ignores case, as the decoder does.
func (f *file) defines(table, key string) bool {
	return slices.ContainsFunc(f.meta.Keys(), func(path toml.Key) bool {
		return len(path) >= 2 && strings.EqualFold(path[1], key) && strings.EqualFold(path[0], table)
	})
}

func (f *file) tomlError(err error) error {
	if parse, ok := errors.AsType[toml.ParseError](err); ok {
		return fmt.Errorf("%s:%d: %s", f.path, parse.Position.Line, parse.Message)
	}
	return fmt.Errorf("%s: %s", f.path, strings.TrimPrefix(err.Error(), "toml: "))
}

// errorAt names the first line that holds the word, since the TOML library keeps no positions for keys.
func (f *file) errorAt(word, problem string) error {
	for number, line := range strings.Split(f.text, "\n") {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") && strings.Contains(line, word) {
			return fmt.Errorf("%s:%d: %s", f.path, number+1, problem)
		}
	}
	return fmt.Errorf("%s: %s", f.path, problem)
}
