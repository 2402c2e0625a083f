package ledger

import (
	"bytes"
	"encoding/json"
)

// Marshal returns a stored form as JSON with a last newline. It is indented unless it is
// too large for a person to read, since indenting takes twice its size in memory.
func Marshal(form any) ([]byte, error) {
	const readable = 1 << 20
	text, err := json.Marshal(form)
	if err != nil || len(text) > readable {
		return append(text, '\n'), err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, text, "", "  ")
	return append(indented.Bytes(), '\n'), err
}
