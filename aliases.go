// Package runtimeconfig keeps the import path of the first release working. Each
// name here is the one of the same name in [github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig],
// so values pass freely between code that imports either. New names are added only there.
package runtimeconfig

import (
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

type (
	// Action is [runtimeconfig.Action].
	Action = runtimeconfig.Action
	// Activation is [runtimeconfig.Activation].
	Activation = runtimeconfig.Activation
	// Assignment is [runtimeconfig.Assignment].
	Assignment = runtimeconfig.Assignment
	// CDI is [runtimeconfig.CDI].
	CDI = runtimeconfig.CDI
	// Change is [runtimeconfig.Change].
	Change = runtimeconfig.Change
	// Code is [runtimeconfig.Code].
	Code = runtimeconfig.Code
	// Conflict is [runtimeconfig.Conflict].
	Conflict = runtimeconfig.Conflict
	// Daemon is [runtimeconfig.Daemon].
	Daemon = runtimeconfig.Daemon
	// DaemonName is [runtimeconfig.DaemonName].
	DaemonName = runtimeconfig.DaemonName
	// Document is [runtimeconfig.Document].
	Document = runtimeconfig.Document
	// Draft is [runtimeconfig.Draft].
	Draft = runtimeconfig.Draft
	// Edit is [runtimeconfig.Edit].
	Edit = runtimeconfig.Edit
	// Effective is [runtimeconfig.Effective].
	Effective = runtimeconfig.Effective
	// FileChange is [runtimeconfig.FileChange].
	FileChange = runtimeconfig.FileChange
	// Finding is [runtimeconfig.Finding].
	Finding = runtimeconfig.Finding
	// Findings is [runtimeconfig.Findings].
	Findings = runtimeconfig.Findings
	// Format is [runtimeconfig.Format].
	Format = runtimeconfig.Format
	// Intent is [runtimeconfig.Intent].
	Intent = runtimeconfig.Intent
	// LoadedRuntime is [runtimeconfig.LoadedRuntime].
	LoadedRuntime = runtimeconfig.LoadedRuntime
	// Origin is [runtimeconfig.Origin].
	Origin = runtimeconfig.Origin
	// OriginKind is [runtimeconfig.OriginKind].
	OriginKind = runtimeconfig.OriginKind
	// Outcome is [runtimeconfig.Outcome].
	Outcome = runtimeconfig.Outcome
	// Path is [runtimeconfig.Path].
	Path = runtimeconfig.Path
	// Plan is [runtimeconfig.Plan].
	Plan = runtimeconfig.Plan
	// Position is [runtimeconfig.Position].
	Position = runtimeconfig.Position
	// RefusedError is [runtimeconfig.RefusedError].
	RefusedError = runtimeconfig.RefusedError
	// Runtime is [runtimeconfig.Runtime].
	Runtime = runtimeconfig.Runtime
	// Setting is [runtimeconfig.Setting].
	Setting = runtimeconfig.Setting
	// SettingChange is [runtimeconfig.SettingChange].
	SettingChange = runtimeconfig.SettingChange
	// Severity is [runtimeconfig.Severity].
	Severity = runtimeconfig.Severity
	// SourceError is [runtimeconfig.SourceError].
	SourceError = runtimeconfig.SourceError
	// Support is [runtimeconfig.Support].
	Support = runtimeconfig.Support
	// Value is [runtimeconfig.Value].
	Value = runtimeconfig.Value
	// WriteOptions is [runtimeconfig.WriteOptions].
	WriteOptions = runtimeconfig.WriteOptions
)

// The constants of [runtimeconfig].
const (
	ActionCreate    = runtimeconfig.ActionCreate
	ActionRemove    = runtimeconfig.ActionRemove
	ActionUpdate    = runtimeconfig.ActionUpdate
	CRIO            = runtimeconfig.CRIO
	Containerd      = runtimeconfig.Containerd
	Docker          = runtimeconfig.Docker
	Exits           = runtimeconfig.Exits
	FromDefault     = runtimeconfig.FromDefault
	FromEnvironment = runtimeconfig.FromEnvironment
	FromFile        = runtimeconfig.FromFile
	FromFlag        = runtimeconfig.FromFlag
	JSON            = runtimeconfig.JSON
	MaxFileSize     = runtimeconfig.MaxFileSize
	NoActivation    = runtimeconfig.NoActivation
	NoCRI           = runtimeconfig.NoCRI
	Reload          = runtimeconfig.Reload
	Restart         = runtimeconfig.Restart
	Runs            = runtimeconfig.Runs
	SeverityError   = runtimeconfig.SeverityError
	SeverityInfo    = runtimeconfig.SeverityInfo
	SeverityWarning = runtimeconfig.SeverityWarning
	TOML            = runtimeconfig.TOML
	YAML            = runtimeconfig.YAML
)

// ErrStale is [runtimeconfig.ErrStale].
var ErrStale = runtimeconfig.ErrStale

// Diff calls [runtimeconfig.Diff].
func Diff(a, b *Document) []Change {
	return runtimeconfig.Diff(a, b)
}

// FormatOf calls [runtimeconfig.FormatOf].
func FormatOf(name string) Format {
	return runtimeconfig.FormatOf(name)
}

// Merge calls [runtimeconfig.Merge].
func Merge(base, overlay *Document) (*Document, error) {
	return runtimeconfig.Merge(base, overlay)
}

// Merge3 calls [runtimeconfig.Merge3].
func Merge3(base, ours, theirs *Document) (*Document, []Conflict, error) {
	return runtimeconfig.Merge3(base, ours, theirs)
}

// NewPlan calls [runtimeconfig.NewPlan].
func NewPlan(node fs.FS, owner string, edits ...Edit) (*Plan, error) {
	return runtimeconfig.NewPlan(node, owner, edits...)
}

// Parse calls [runtimeconfig.Parse].
func Parse(name string, src []byte, format Format) (*Document, error) {
	return runtimeconfig.Parse(name, src, format)
}

// ParsePath calls [runtimeconfig.ParsePath].
func ParsePath(text string) (Path, error) {
	return runtimeconfig.ParsePath(text)
}

// Revert calls [runtimeconfig.Revert].
func Revert(daemon Daemon) Edit {
	return runtimeconfig.Revert(daemon)
}
