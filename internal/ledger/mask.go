package ledger

import (
	"bytes"
	"encoding/json"
	"regexp"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
)

var encodedContent = regexp.MustCompile(`"[A-Za-z0-9+/]{12,}={0,2}("|\s*\z)`)

// Mask returns a file of the state folder with the secrets masked that its form would hide from a search:
// the files in a ledger go through maskFile, and its claims are judged by their keys. Any other file, such as a
// damaged ledger, loses all that may be base64.
func Mask(content []byte, maskFile func(name string, content []byte) []byte) []byte {
	var ledger stored
	if err := json.Unmarshal(content, &ledger); err != nil || ledger.Version != version || ledger.Owner == "" {
		return encodedContent.ReplaceAll(content, []byte(`"$1`))
	}
	for i, r := range ledger.Files {
		if len(r.Before) > 0 {
			ledger.Files[i].Before = maskFile(r.Path, r.Before)
		}
		if len(r.After) > 0 {
			ledger.Files[i].After = maskFile(r.Path, r.After)
		}
	}
	for _, holding := range ledger.Settings {
		for i, c := range holding.Claims {
			holding.Claims[i].Value.Node = secret.Redact(c.Key, c.Value.Node)
			holding.Claims[i].Previous.Node = secret.Redact(c.Key, c.Previous.Node)
		}
	}
	var masked bytes.Buffer
	out := json.NewEncoder(&masked)
	out.SetEscapeHTML(false)
	_ = out.Encode(ledger) // it was JSON before
	return masked.Bytes()
}
