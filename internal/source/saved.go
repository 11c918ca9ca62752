package source

import (
	"rocedoc/internal/diagnosis"
	"rocedoc/internal/ingest"
)

func (s Source) diagnoseSaved() (*diagnosis.Report, error) {
	snapshot, err := ingest.Read(s.From)
	if err != nil {
		return nil, err
	}
	return s.judge(snapshot), nil
}
