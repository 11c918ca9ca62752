package host

// Ingested says what was recognised in other people's files.
type Ingested struct{}
