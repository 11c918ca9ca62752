//go:build unix

package sysfs

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// readLink returns EINVAL for a file that is no link.
func readLink(name string) (string, error) { return os.Readlink(name) }

func readFile(name string, limit int) ([]byte, error) {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	for errors.Is(err, unix.EINTR) {
		fd, err = unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(fd) }()
	var data []byte
	for len(data) < limit {
		data = slices.Grow(data, max(64, 4*len(data)))
		n, err := unix.Read(fd, data[len(data):min(cap(data), limit)])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if n == 0 {
			break
		}
		data = data[:len(data)+n]
	}
	return data, nil
}

// folder reads many small files of one directory without walking its path for each.
type folder int

func openFolder(name string) (folder, error) {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return folder(fd), err
}

func (f folder) close() { _ = unix.Close(int(f)) }

// peek returns the start of a file in one read. It follows no link.
func (f folder) peek(name string, buffer []byte) ([]byte, error) {
	fd, err := unix.Openat(int(f), name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	n, err := unix.Read(fd, buffer)
	_ = unix.Close(fd)
	return buffer[:max(n, 0)], err
}
