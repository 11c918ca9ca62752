// Package jobenv picks the RDMA libraries' settings out of an environment. Nothing else is ever kept, since an
// environment holds secrets.
package jobenv

import (
	"fmt"
	"slices"
	"strings"

	"rocedoc/host"
)

var prefixes = []string{"NCCL_", "RCCL_", "UCX_"}

// FromEnviron keeps the RDMA-related entries of NAME=VALUE strings.
func FromEnviron(environ []string, source string) []host.Variable {
	var variables []host.Variable
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			variables = append(variables, host.Variable{Name: name, Value: value, Source: source + " " + name})
		}
	}
	return variables
}

// FromFlags reads --env NAME=VALUE arguments.
func FromFlags(arguments []string) ([]host.Variable, error) {
	for _, argument := range arguments {
		if name, _, found := strings.Cut(argument, "="); !found || name == "" || strings.ContainsAny(name, " \t") {
			return nil, fmt.Errorf("--env %q: write it as NAME=VALUE", argument)
		}
	}
	return FromEnviron(arguments, "--env"), nil
}

// Overlay returns base with each variable of top replacing or joining it.
func Overlay(base, top []host.Variable) []host.Variable {
	merged := slices.Clone(base)
	for _, variable := range top {
		merged = append(slices.DeleteFunc(merged, func(old host.Variable) bool { return old.Name == variable.Name }), variable)
	}
	return merged
}
