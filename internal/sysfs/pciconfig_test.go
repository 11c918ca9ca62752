package sysfs_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rocedoc/host"
	"rocedoc/internal/sysfs"
	"rocedoc/internal/treetest"
)

func config(size int, words map[int]uint32) *bytes.Reader {
	data := make([]byte, size)
	for offset, word := range words {
		binary.LittleEndian.PutUint32(data[offset:], word)
	}
	return bytes.NewReader(data)
}

func TestDecodeACS(t *testing.T) {
	for name, test := range map[string]struct {
		config  *bytes.Reader
		control host.ACSControl
		err     error
	}{
		"second in the list":   {config(4096, map[int]uint32{0x100: 0x14810001, 0x148: 0x0001000d, 0x14c: 0x001d005f}), 0x1d, nil},
		"supported and off":    {config(4096, map[int]uint32{0x100: 0x0001000d, 0x104: 0x0000005f}), 0, nil},
		"no capability":        {config(4096, nil), 0, sysfs.ErrMissing},
		"a list that loops":    {config(4096, map[int]uint32{0x100: 0x10010001}), 0, sysfs.ErrMissing},
		"read without root":    {config(64, nil), 0, fs.ErrPermission},
		"no extended space":    {config(256, nil), 0, errors.ErrUnsupported},
		"a device that is off": {config(4096, map[int]uint32{0x100: 0xffffffff}), 0, errors.ErrUnsupported},
	} {
		if control, err := sysfs.DecodeACS(test.config); control != test.control || !errors.Is(err, test.err) {
			t.Errorf("%s: got %#x, %v; want %#x, %v", name, control, err, test.control, test.err)
		}
	}
}

func TestDecodeACSAgreesWithLspciOnRealDumps(t *testing.T) {
	dumps, _ := filepath.Glob(treetest.Capture(t, "lspci/gpl/pciutils") + "/*")
	if _, err := exec.LookPath("lspci"); err != nil {
		t.Skip("lspci is not installed")
	}
	header, row := regexp.MustCompile(`^(\S+:..\.\d) `), regexp.MustCompile(`^[0-9a-f]{2,3}: ((?:[0-9a-f]{2} ?){16})`)
	withACS := 0
	for _, dump := range dumps {
		text, _ := os.ReadFile(dump)
		spaces, address := map[string][]byte{}, ""
		for line := range strings.Lines(string(text)) {
			if match := header.FindStringSubmatch(line); match != nil {
				address = match[1]
			} else if match := row.FindStringSubmatch(line); match != nil {
				data, _ := hex.DecodeString(strings.ReplaceAll(match[1], " ", ""))
				spaces[address] = append(spaces[address], data...)
			}
		}
		for address, space := range spaces {
			decoded, _ := exec.Command("lspci", "-F", dump, "-vvv", "-s", address).Output()
			oracle := regexp.MustCompile(`ACSCtl:.*ReqRedir(.) CmpltRedir(.)`).FindSubmatch(decoded)
			control, err := sysfs.DecodeACS(bytes.NewReader(space))
			if (err == nil) != (oracle != nil) || oracle != nil && control.Redirects() != (oracle[1][0] == '+' || oracle[2][0] == '+') {
				t.Errorf("%s %s: got %#x, %v; lspci says %q", filepath.Base(dump), address, control, err, oracle)
			}
			if oracle != nil {
				withACS++
			}
		}
	}
	if withACS < 3 {
		t.Errorf("only %d functions with ACS were compared", withACS)
	}
}
