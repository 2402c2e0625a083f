package distro

import (
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Wish is a change of containerd's settings that only a person can put in the distribution's input.
type Wish struct {
	// Settings are the values to set, in the tables that the input must have.
	Settings *tree.Node
	// File is the whole of containerd's file with the change.
	File *tree.Node
}

// TOML spells settings as a file of their own, with secrets masked.
func TOML(settings *tree.Node) (string, error) {
	doc, err := newTOML("", secret.Redact(nil, settings))
	if err != nil {
		return "", err
	}
	return doc.Source().Text, nil
}

// newTOML returns a file that has just these settings.
func newTOML(name string, root *tree.Node) (*document.Document, error) {
	empty, _ := document.Parse(name, nil, tree.TOML) // no text is valid TOML
	return empty.Become(marked(root, nil))
}

// withBlock ends YAML with a block of text. The last line of envelope is the block's indentation.
func withBlock(envelope, text string) string {
	end := strings.LastIndexByte(envelope, '\n') + 1
	yaml, indent := envelope[:end], envelope[end:]
	for line := range strings.Lines(endLine(strings.TrimLeft(text, " \n"))) {
		if line != "\n" {
			yaml += indent
		}
		yaml += line
	}
	return yaml
}

// withSettings is withBlock for settings that a person is to see.
func withSettings(envelope string, settings *tree.Node) (string, error) {
	text, err := TOML(settings)
	return noteMasks(settings) + withBlock(envelope, text), err
}

// noteMasks returns a comment for a text that cannot be used as it is.
func noteMasks(settings *tree.Node) string {
	if tree.Equal(secret.Redact(nil, settings), settings) {
		return ""
	}
	return "# Secrets are masked here. Put the real ones in their place.\n"
}
