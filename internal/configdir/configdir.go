//go:build unix

// Package configdir finds the folders in which a site and a user keep their own files.
package configdir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Find returns those of /etc/rocedoc/NAME and the user's own rocedoc/NAME that exist, in that order. Root
// refuses a folder that another user could have written to, because profiles hold commands that root will paste.
func Find(name string) (dirs []string, refused []error) {
	bases := []string{"/etc"}
	if own, err := os.UserConfigDir(); err == nil && own != bases[0] {
		bases = append(bases, own)
	}
	for _, base := range bases {
		dir := filepath.Join(base, "rocedoc", name)
		if _, err := os.Stat(dir); err != nil {
			continue
		}
		if err := onlyRootWrites(dir); err != nil && os.Geteuid() == 0 {
			refused = append(refused, fmt.Errorf("not reading %s as root: %w", dir, err))
		} else {
			dirs = append(dirs, dir)
		}
	}
	return dirs, refused
}

func onlyRootWrites(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	paths := []string{dir}
	for _, entry := range entries {
		// An editor's lock file is a link to nowhere.
		if target, err := filepath.EvalSymlinks(filepath.Join(dir, entry.Name())); err == nil {
			paths = append(paths, target)
		}
	}
	for _, start := range paths {
		for path := start; path != filepath.Dir(path); path = filepath.Dir(path) {
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			// In a sticky folder such as /tmp, others can add names but not replace root's.
			shielded := info.Mode()&fs.ModeSticky != 0 && path != start
			if info.Sys().(*syscall.Stat_t).Uid != 0 || info.Mode()&0o022 != 0 && !shielded {
				return fmt.Errorf("another user can write to %s", path)
			}
		}
	}
	return nil
}
