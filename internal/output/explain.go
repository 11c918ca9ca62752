package output

import (
	"fmt"
	"io"

	"rocedoc/internal/document"
	"rocedoc/internal/explain"
)

// Explanation writes an answer as text.
func Explanation(w io.Writer, answer *explain.Answer) error {
	var p page
	for _, row := range answer.Page() {
		switch row.Style {
		case explain.Heading:
			p.WriteString(row.Text + "\n")
		case explain.Command:
			p.command(row.Text)
		case explain.Quote:
			p.command("> " + row.Text)
		case explain.Item:
			p.WriteString(document.Wrap(fmt.Sprintf("%-23s", row.Label), row.Text))
		case explain.Gap:
			p.WriteString("\n")
		default:
			p.field(row.Label, row.Text)
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}
