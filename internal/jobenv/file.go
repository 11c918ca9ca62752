package jobenv

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"rocedoc/host"
	"rocedoc/internal/textfile"
)

const maxFileSize = 1 << 20

var patterns = sync.OnceValue(func() (p struct{ assignment, bare, unset, reference *regexp.Regexp }) {
	const name = `(?i:NCCL|RCCL|UCX)_\w+`
	const value = `(?:"[^"]*"|'[^']*'|\$\([^)]*\)|\$\{[^}]*\}|[^\s;"'])*`
	p.assignment = regexp.MustCompile(`(?:^|[\s;"'])(` + name + `)(?:\s+=\s*|=)(` + value + `)`)
	p.bare = regexp.MustCompile(`^(?:export\s+|setenv\s+)?(` + name + `)(?::|\s+[^=\s#])[^=]*$`)
	p.unset = regexp.MustCompile(`^unset((?:\s+\w+)+)`)
	p.reference = regexp.MustCompile(`\$(\w+)|\$\{(\w+)(?::?-([^}]*))?\}`)
	return p
})

type assignment struct {
	name, value string
	// literal is set for a value in single quotes.
	literal bool
}

// assignments finds the RDMA variables that a line sets, wherever they stand: after export, a prompt, or a
// launcher's -x.
func assignments(line string) (found []assignment) {
	line = withoutComment(strings.ReplaceAll(line, "\u00a0", " "))
	for _, at := range patterns().assignment.FindAllStringSubmatchIndex(line, -1) {
		value := line[at[4]:at[5]]
		// "A= 3" is a typed space, while "A= B=3" and "A= command" leave A empty.
		if rest := strings.Fields(line[at[5]:]); value == "" && len(rest) == 1 && at[2] <= len("export ") && !strings.Contains(rest[0], "=") {
			value = rest[0]
		}
		found = append(found, assignment{line[at[2]:at[3]], strings.NewReplacer(`"`, "", "'", "").Replace(value), strings.HasPrefix(value, "'")})
	}
	return found
}

func withoutComment(line string) string {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") {
		return ""
	}
	// A root prompt also ends in #, but with no space before it.
	line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t#", " #"), " #")
	return line
}

// FromFile reads --env-file: NAME=VALUE lines, a shell script, or a copy of /proc/PID/environ. Nothing in it is run.
func FromFile(path string) ([]host.Variable, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return parseFile(text, path)
}

func parseFile(text, path string) (variables []host.Variable, err error) {
	foreign := false
	for number, line := range strings.Split(strings.ReplaceAll(text, "\x00", "\n"), "\n") {
		source := fmt.Sprintf("%s:%d", path, number+1)
		line = withoutComment(ansi.Strip(line))
		foreign = foreign || line != "" && !strings.Contains(text, "=")
		if match := patterns().bare.FindStringSubmatch(line); match != nil {
			return nil, fmt.Errorf("%s: write it as %s=VALUE", source, match[1])
		}
		if match := patterns().unset.FindStringSubmatch(line); match != nil {
			variables = slices.DeleteFunc(variables, func(v host.Variable) bool { return slices.Contains(strings.Fields(match[1]), v.Name) })
		}
		for _, set := range assignments(line) {
			if upper := strings.ToUpper(set.name); upper != set.name {
				return nil, fmt.Errorf("%s: a library would not see %s; names are in capitals, as %s", source, set.name, upper)
			}
			if !set.literal {
				set.value = expand(set.value, variables)
			}
			if !set.literal && strings.ContainsAny(set.value, "$`") && Steers(set.name) {
				return nil, fmt.Errorf("%s: only a shell can work out %s=%s; write the value, or run rocedoc in the job's shell", source, set.name, set.value)
			}
			variables = Overlay(variables, []host.Variable{{Name: set.name, Value: set.value, Source: source}})
		}
	}
	if foreign {
		return nil, fmt.Errorf("%s: it has no line of the form NAME=VALUE", path)
	}
	return variables, nil
}

// expand fills in the file's own earlier variables and the defaults of ${NAME:-DEFAULT}, and leaves the rest.
func expand(value string, earlier []host.Variable) string {
	return patterns().reference.ReplaceAllStringFunc(value, func(reference string) string {
		parts := patterns().reference.FindStringSubmatch(reference)
		if at := slices.IndexFunc(earlier, func(v host.Variable) bool { return v.Name == parts[1]+parts[2] }); at >= 0 && len(value)*len(earlier[at].Value) < maxFileSize {
			return earlier[at].Value
		}
		if strings.Contains(reference, "-") {
			return parts[3]
		}
		return reference
	})
}
