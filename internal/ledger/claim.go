package ledger

import (
	"bytes"
	"encoding/json"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/jsonedit"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Holding is what one owner has in the settings of one daemon. Records say which text to
// take out of which file; claims say what that means, wherever the settings have moved since.
type Holding struct {
	Daemon string `json:"daemon"`
	// Config is the daemon's main file, which tells a rootless daemon from the system's.
	Config string  `json:"config"`
	Claims []Claim `json:"claims"`
}

// Claim is an owner's interest in one setting, or in a runtime as a whole.
type Claim struct {
	Kind ClaimKind `json:"kind"`
	// Key is the same in every release, config version and spelling.
	Key []string `json:"key"`
	// Value is what the owner wrote or asked for, and Previous what it replaced. A change
	// to a list of strings has a claim for each item: ["a"] in Value if it was added, in Previous if removed.
	Value    Value `json:"value,omitzero"`
	Previous Value `json:"previous,omitzero"`
	// Level orders the values that owners have written to one key, the earliest lowest.
	Level int `json:"level,omitempty"`
	// IsFlag is set if the owner wrote the value in a flag or a variable of the daemon's service.
	IsFlag bool `json:"flag,omitempty"`
	// Parent says what a created runtime inherited from. If it is empty, all of the runtime counts as inherited.
	Parent string `json:"parent,omitempty"`
	// Found has the SHA-256 of each file that the setting makes the daemon read, and that was there before it.
	Found map[string]string `json:"found,omitempty"`
}

// ClaimKind says how an owner came to have an interest.
type ClaimKind string

// The kinds of claim. A revert takes back all but the first.
const (
	// Asked is a setting that the owner relies on, whoever wrote it.
	Asked ClaimKind = "asked"
	// Wrote is a setting that the owner changed.
	Wrote ClaimKind = "wrote"
	// Created is a runtime that the owner added.
	Created ClaimKind = "created"
	// Inherited is a setting that such a runtime started with.
	Inherited ClaimKind = "inherited"
)

var claimKinds = []ClaimKind{Asked, Wrote, Created, Inherited}

// Value is a setting's value. Its node is nil for a setting that is not set.
type Value struct{ *tree.Node }

// IsZero reports whether the setting is not set.
func (v Value) IsZero() bool { return v.Node == nil }

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return []byte(v.JSON()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(text []byte) error {
	// With a ledger's indentation the text may be larger than any file.
	root, err := jsonedit.Parse(&tree.Source{Format: tree.JSON, Text: string(text)})
	if err == nil {
		v.Node = root.Detached()
	}
	return err
}

// Holdings returns an owner's holdings. A ledger from the first release has none.
func (b *Book) Holdings(owner string) []Holding { return b.holdings[owner] }

// SetHoldings replaces an owner's holdings.
func (b *Book) SetHoldings(owner string, holdings []Holding) {
	old, _ := json.Marshal(b.holdings[owner]) // neither can fail
	now, _ := json.Marshal(holdings)
	if !bytes.Equal(old, now) {
		b.holdings[owner], b.changed[owner] = holdings, true
	}
}
