//go:build unix

package configdir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFolderThatOthersCanWriteIsNotRootsAlone(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "site.toml")
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := onlyRootWrites(dir); (err == nil) != (os.Geteuid() == 0) {
		t.Errorf("as user %d, a private folder gave %v", os.Geteuid(), err)
	}
	if err := os.Chmod(file, 0o666); err != nil {
		t.Fatal(err)
	}
	if err := onlyRootWrites(dir); err == nil || !strings.Contains(err.Error(), "another user can write") {
		t.Errorf("a file open to all gave %v", err)
	}
}
