// Package verbsfile reads from the files of libibverbs and its providers what they would check when loaded. Loading
// them would run their code, which may be a container's.
package verbsfile

import (
	"bytes"
	"debug/elf"
	"errors"
	"strconv"

	"rocedoc/host"
)

// Interface returns the version of libibverbs's private interface to its providers, or 0.
func Interface(library []byte) int {
	_, after, _ := bytes.Cut(library, []byte("\x00IBVERBS_PRIVATE_"))
	digits, _, _ := bytes.Cut(after, []byte{0})
	version, _ := strconv.ParseUint(string(digits), 10, 16)
	return int(version)
}

// Offsets in rdma-core's struct verbs_device_ops, which starts with a pointer to the provider's name.
const (
	abisAt         = 8
	allocContextAt = 40
	pointerSize    = 8
)

var errNoTable = errors.New("the file does not show which ABIs it accepts")

// ABIs returns the kernel ABI versions that a provider accepts. Its table of operations has no symbol in a stripped
// file, so it is found by what it points to.
func ABIs(provider []byte, name string) (host.ABIRange, error) {
	file, err := elf.NewFile(bytes.NewReader(provider))
	if err != nil || file.Class != elf.ELFCLASS64 {
		return host.ABIRange{}, errNoTable
	}
	library := image{file: file, bytes: provider}
	relocated := library.relocations()
	text, textAt := library.section(".rodata")
	var found []host.ABIRange
	for _, section := range []string{".data.rel.ro", ".data"} {
		data, start := library.section(section)
		pointer := func(offset int) uint64 {
			if target, ok := relocated[start+uint64(offset)]; ok {
				return target
			}
			// Packed relocations leave the target in place.
			return file.ByteOrder.Uint64(data[offset:])
		}
		for at := 0; at+allocContextAt+pointerSize <= len(data); at += pointerSize {
			nameAt := pointer(at) - textAt
			if nameAt >= uint64(len(text)) || !bytes.HasPrefix(text[nameAt:], []byte(name+"\x00")) {
				continue
			}
			least, most := file.ByteOrder.Uint32(data[at+abisAt:]), file.ByteOrder.Uint32(data[at+abisAt+4:])
			if _, isPointer := relocated[start+uint64(at+abisAt)]; !isPointer && least <= most && pointer(at+allocContextAt) != 0 {
				found = append(found, host.ABIRange{Min: int(least), Max: int(most)})
			}
		}
	}
	if len(found) != 1 {
		return host.ABIRange{}, errNoTable
	}
	return found[0], nil
}

type image struct {
	file  *elf.File
	bytes []byte
}

// section returns a section's bytes and their address, or nothing.
func (i image) section(name string) ([]byte, uint64) {
	section, size := i.file.Section(name), uint64(len(i.bytes))
	if section == nil || section.Offset > size || section.FileSize > size-section.Offset {
		return nil, 0
	}
	return i.bytes[section.Offset:][:section.FileSize], section.Addr
}

// relocations maps the address of each pointer that the loader fills in to its target within the file.
func (i image) relocations() map[uint64]uint64 {
	const entrySize = 24
	table, _ := i.section(".rela.dyn")
	targets := map[uint64]uint64{}
	for ; len(table) >= entrySize; table = table[entrySize:] {
		targets[i.file.ByteOrder.Uint64(table)] = i.file.ByteOrder.Uint64(table[16:])
	}
	return targets
}
