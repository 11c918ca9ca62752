package sysfs

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"

	"rocedoc/host"
)

const (
	unprivilegedConfig = 64
	extendedConfig     = 0x100
	configSize         = 0x1000
	capabilityACS      = 0x0d
	acsControlOffset   = 6
)

// ACS reads the ACS control register from a config file.
func (r *Root) ACS(name string) (host.ACSControl, error) {
	located, err := r.locate(name)
	if err != nil {
		return 0, err
	}
	config, err := os.Open(located)
	if err != nil {
		return 0, cause(err)
	}
	defer config.Close()
	return DecodeACS(config)
}

// DecodeACS walks the extended capabilities. It reads only their headers: every byte of a live config space
// is a bus transaction, and some devices misbehave when reserved registers are read.
func DecodeACS(config io.ReaderAt) (host.ACSControl, error) {
	var word [4]byte
	// Without CAP_SYS_ADMIN the file simply ends early.
	if _, err := config.ReadAt(word[:], unprivilegedConfig); errors.Is(err, io.EOF) {
		return 0, fs.ErrPermission
	}
	visited := map[int64]bool{}
	for offset := int64(extendedConfig); offset >= extendedConfig && offset <= configSize-8 && !visited[offset]; {
		visited[offset] = true
		if _, err := config.ReadAt(word[:], offset); errors.Is(err, io.EOF) {
			// Conventional PCI, or a hypervisor or dump that shows only the first 256 bytes.
			return 0, errors.ErrUnsupported
		} else if err != nil {
			return 0, cause(err)
		}
		header := binary.LittleEndian.Uint32(word[:])
		if header == 0xffffffff {
			return 0, errors.ErrUnsupported
		}
		if header&0xffff == capabilityACS {
			_, err := config.ReadAt(word[:2], offset+acsControlOffset)
			return host.ACSControl(binary.LittleEndian.Uint16(word[:])), cause(err)
		}
		offset = int64(header >> 20 &^ 3)
	}
	return 0, ErrMissing
}
