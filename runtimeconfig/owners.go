package runtimeconfig

import (
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
)

// Owner is someone whose plans have changed a node, and who has not reverted them.
type Owner struct {
	Name string `json:"name"`
	// Files are those that the owner changed or relies on, and those that its settings have moved to.
	Files []string `json:"files"`
	// Settings are what the owner wrote or asked for in the daemon that was asked about.
	Settings []OwnedSetting `json:"settings"`
	// Holds reports whether all of the owner's changes are still there, as far as they are mounted.
	Holds bool `json:"holds"`
}

// OwnedSetting is a setting that an owner wrote or asked for, or a whole runtime.
type OwnedSetting struct {
	// Key is where this release keeps the setting. It has its secrets masked, and so has Value.
	Key Path `json:"key"`
	// Value is absent for a runtime, and for a setting that the owner removed.
	Value Value `json:"value,omitzero"`
	// Holds reports whether the daemon still loads that value.
	Holds bool `json:"holds"`
	// TakenBy names the owner whose value the daemon loads in its place, if that is an owner's.
	TakenBy string `json:"takenBy,omitempty"`
}

// Owners lists a node's owners by name, with their settings in a daemon, which may be nil.
// The findings name each value that one owner has taken from another, and each damaged ledger.
func Owners(node fs.FS, daemon Daemon) ([]Owner, Findings, error) {
	if err := argument.NotNil("node", node); err != nil {
		return nil, nil, err
	}
	if draft, ok := node.(*Draft); ok && draft.required() == nil {
		node = draft.view // It knows the state folder.
	}
	book, err := ledger.Open(node)
	if err != nil {
		return nil, nil, err
	}
	owners := []Owner{}
	for _, name := range book.Owners() {
		owners = append(owners, Owner{Name: name, Files: []string{}, Settings: []OwnedSetting{}, Holds: true})
	}
	var findings Findings
	if len(owners) > 0 && !argument.IsNil(daemon) {
		if findings, err = seal.Open[judge](daemon).Owners(daemon, node, book, owners); err != nil {
			return nil, nil, err
		}
	}
	ofDaemon := findings
	for i := range owners {
		for _, c := range owners[i].addFiles(node, book) {
			if !hasConflictIn(ofDaemon, c.Position.File) {
				findings = append(findings, conflictFinding(c, "has taken"))
			}
		}
	}
	for _, damage := range book.Damaged {
		findings = append(findings, damageFinding(damage))
	}
	return owners, findings, nil
}

// addFiles lists the owner's records. Those that its settings do not account for, such as a
// CDI spec's, hold while their text does. It returns what the owner has lost in them to others.
func (o *Owner) addFiles(node fs.FS, book *ledger.Book) (lost []ledger.Conflict) {
	hasSettings := len(o.Settings) > 0
	for _, r := range book.Records(o.Name) {
		o.Files = append(o.Files, r.Path)
		content, err := rootfs.ReadFile(node, r.Path)
		if rootfs.IsUnseen(err) {
			continue
		}
		if isAccountedFor := hasSettings && r.Activates; !isAccountedFor && !r.IsIn(content) {
			o.Holds = false
		}
		lost = append(lost, book.Lost(o.Name, r.Path, content)...)
	}
	o.Holds = o.Holds && len(lost) == 0
	slices.Sort(o.Files)
	o.Files = slices.Compact(o.Files)
	return lost
}
