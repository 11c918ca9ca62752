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

const (
	maxFileSize  = 1 << 20
	maxVariables = 1000
)

var patterns = sync.OnceValue(func() (p struct{ assignment, bare, unset, reference *regexp.Regexp }) {
	const name = `(?i:NCCL|RCCL|UCX)_\w+`
	const value = `(?:"[^"]*"|'[^']*'|\$\([^)]*\)|\$\{[^}]*\}|[^\s;"'])*`
	p.assignment = regexp.MustCompile(`(?:^|[\s;"']|--env=|--export=(?:ALL,)?)(` + name + `)(?:\s+=\s*|=)(` + value + `)`)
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
	for from := 0; ; {
		at := patterns().assignment.FindStringSubmatchIndex(line[from:])
		if at == nil {
			return found
		}
		before, name, value := line[:from+at[2]], line[from+at[2]:from+at[3]], line[from+at[4]:from+at[5]]
		// In "NAME=VALUE" the value ends at the closing quote.
		if opening := before[max(len(before)-1, 0):]; opening == `"` || opening == "'" {
			value, _, _ = strings.Cut(line[from+at[4]:], opening)
		}
		from += at[4] + len(value)
		// "A= 3" is a typed space, while "A= B=3" and "A= command argument" leave A empty.
		if rest := strings.Fields(line[from:]); value == "" && len(rest) == 1 && len(before) <= len("export ") && !strings.Contains(rest[0], "=") {
			value = rest[0]
		}
		if isRelated(strings.ToUpper(name)) {
			found = append(found, assignment{name, strings.NewReplacer(`"`, "", "'", "").Replace(value), strings.HasPrefix(value, "'")})
		}
	}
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
	foreign, assigns := false, strings.Contains(text, "=")
	for number, line := range strings.Split(strings.ReplaceAll(text, "\x00", "\n"), "\n") {
		source := fmt.Sprintf("%s:%d", path, number+1)
		line = withoutComment(ansi.Strip(line))
		foreign = foreign || line != "" && !assigns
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
			if len(variables) == maxVariables {
				return nil, fmt.Errorf("%s: more than the limit of %d RDMA variables", source, maxVariables)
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
