package knowledge_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rocedoc/internal/diagnosis"
	"rocedoc/knowledge"
)

// The fixtures show that all words have a finding. This shows the reverse, also for an id that no fixture reaches.
func TestEveryIDInTheChecksHasItsExplanation(t *testing.T) {
	isCheck := map[string]bool{}
	for _, check := range diagnosis.Checks() {
		isCheck[check.Name] = true
	}
	quotedID := regexp.MustCompile(`"((?:link|gid|route|qos|gpu|burst)\.[a-z0-9-]*[a-z0-9])"`)
	layers, _ := filepath.Glob("../checks/*/*.go")
	shared, _ := filepath.Glob("../checks/internal/*/*.go")
	explained := map[string]bool{}
	for _, source := range append(layers, shared...) {
		text, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(source, "_test.go") {
			continue
		}
		for _, match := range quotedID.FindAllStringSubmatch(string(text), -1) {
			entry, _ := knowledge.Lookup(match[1])
			if entry.Title != "" && entry.Why != "" {
				explained[entry.ID] = true
			} else if !isCheck[match[1]] {
				t.Errorf("%s: %s has no explanation", source, match[1])
			}
		}
	}
	if len(explained) < len(isCheck) {
		t.Errorf("only %d ids were found for %d checks", len(explained), len(isCheck))
	}
	t.Logf("%d ids", len(explained))
}
