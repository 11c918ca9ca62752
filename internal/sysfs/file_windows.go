package sysfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// readLink returns EINVAL for a file that is no link, as Unix does.
func readLink(name string) (string, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return "", missingIfMisnamed(err)
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return "", syscall.EINVAL
	}
	target, err := os.Readlink(name)
	return filepath.ToSlash(target), err
}

// missingIfMisnamed counts a name that Windows cannot hold, such as a PCI address with its colons, as not there.
func missingIfMisnamed(err error) error {
	const invalidName = syscall.Errno(123)
	if errors.Is(err, invalidName) {
		return fs.ErrNotExist
	}
	return err
}

func readFile(name string, limit int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, cause(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)))
	return data, cause(err)
}

// folder reads many small files of one directory.
type folder string

func openFolder(name string) (folder, error) {
	_, err := os.Stat(name)
	return folder(name), cause(err)
}

func (folder) close() {}

// peek returns the start of a file. It follows no link.
func (f folder) peek(name string, buffer []byte) ([]byte, error) {
	name = string(f) + "/" + name
	if _, err := readLink(name); err == nil {
		return nil, syscall.ELOOP
	}
	return readFile(name, len(buffer))
}
