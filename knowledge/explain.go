package knowledge

import (
	"cmp"
	"slices"
	"strings"

	"rocedoc/checks"
	"rocedoc/internal/safetext"
	"rocedoc/profiles"
)

// Explain gives a finding its title, explanation and fix, and makes the host's text in it safe to show. The
// generic profile words a finding that names no other.
func Explain(finding checks.Finding, generic *profiles.Profile) checks.Finding {
	profile := cmp.Or(finding.Profile, generic)
	entry, _ := Lookup(finding.ID)
	finding.Title = entry.Title
	finding.Explanation = strings.TrimSpace(entry.Why + " " + safetext.Line(profile.Notes[finding.ID].Text))
	finding.Subject, finding.Summary = safetext.Line(finding.Subject), safetext.Line(finding.Summary)

	// Lists are empty and never null in the JSON.
	evidence := []checks.Evidence{}
	for _, item := range finding.Evidence {
		evidence = append(evidence, checks.Evidence{Source: safetext.Line(item.Source), Value: safetext.Line(item.Value), Verify: safetext.Line(item.Verify)})
	}
	finding.Evidence, finding.CausedBy = evidence, append([]string{}, finding.CausedBy...)

	var fixes []checks.Fix
	for _, remedy := range finding.Remedies {
		fixes = append(fixes, checks.Fix(profile.Fix(remedy.Name).Fill(remedy.Values)))
	}
	finding.Fix, finding.RunOn = JoinFixes(fixes), safetext.Line(finding.RunOn)
	if finding.RunOn != "" && finding.Fix.Action != "" {
		finding.Fix.Action = "On " + finding.RunOn + ": " + finding.Fix.Action
	}
	return finding
}

// JoinFixes makes one fix of several, saying and running nothing twice.
func JoinFixes(fixes []checks.Fix) checks.Fix {
	var actions, risks, persists, asks []string
	commands := []string{}
	for _, fix := range fixes {
		actions, risks = appendNew(actions, fix.Action), appendNew(risks, fix.Risk)
		persists, asks = appendNew(persists, fix.Persist), appendNew(asks, fix.Ask)
		for _, command := range fix.Commands {
			commands = appendNew(commands, command)
		}
	}
	return checks.Fix{
		Action: strings.Join(actions, " "), Commands: commands, Risk: strings.Join(risks, "; "),
		Persist: strings.Join(persists, " "), Ask: strings.Join(asks, " "),
	}
}

func appendNew(list []string, item string) []string {
	item = safetext.Line(item)
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
