package checks

import (
	"slices"
	"strings"
)

// SymptomOf names the alarms that would explain this one. Prerequisites cannot, where the cause may be on the
// peer, or is found only by a later test.
func (f Finding) SymptomOf(ids ...string) Finding {
	f.symptomOf = slices.Concat(f.symptomOf, ids)
	return f
}

// Involving limits the causes to those about these subjects. Without it, any subject's will do.
func (f Finding) Involving(subjects ...string) Finding {
	f.involves = slices.Concat(f.involves, subjects)
	return f
}

// AttributeSymptoms turns each alarm that another explains into a Blocked finding.
func AttributeSymptoms(findings []Finding) {
	causesOf := func(symptom Finding) (ids []string) {
		for _, cause := range findings {
			if cause.Status.IsAlarm() && slices.Contains(symptom.symptomOf, cause.ID) &&
				(symptom.involves == nil || slices.Contains(symptom.involves, cause.Subject)) {
				ids = union(ids, []string{cause.ID})
			}
		}
		return ids
	}
	// Causes are found first, since a cause may itself be a symptom.
	causes := map[int][]string{}
	for i, finding := range findings {
		if finding.Status.IsAlarm() && finding.symptomOf != nil {
			causes[i] = causesOf(finding)
		}
	}
	for i, ids := range causes {
		if symptom := &findings[i]; ids != nil {
			symptom.Summary += " (a symptom of " + strings.Join(ids, " and ") + ")"
			symptom.Status, symptom.CausedBy, symptom.Where, symptom.Remedies = Blocked, ids, "", nil
		}
	}
}
