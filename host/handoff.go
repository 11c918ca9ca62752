package host

// Handoff is what an engineer adds to the facts.
type Handoff struct{}
