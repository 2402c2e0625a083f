package engine

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Tenure follows a plan's owner on one daemon. Package ownership implements it.
type Tenure interface {
	// Concerns reports whether this is the tenure for a daemon.
	Concerns(Daemon) bool
	// NoteIntent remembers what an intent names, and returns it without what the owner concedes to others.
	NoteIntent(runtimeconfig.Intent) runtimeconfig.Intent
	// NoteAsks remembers the portable keys of what a typed update names. The last key of one may be a list's item.
	NoteAsks(keys [][]string)
	// Concedes reports whether a watcher leaves a setting to another owner, who has taken it.
	Concedes(key []string) bool
	// Inheritance returns what one of the owner's runtimes started with, or nil if it is new.
	Inheritance(p Prediction, source string, r runtimeconfig.Runtime) *tree.Node
	// Write puts a result into the draft.
	Write(*Result) error
}

// TenureOf returns a draft's tenure for a guarded daemon, or nil if that could not begin.
func TenureOf(draft *runtimeconfig.Draft, d Daemon) Tenure {
	for _, reviewer := range review.Of(draft).Reviewers {
		if t, ok := reviewer.(Tenure); ok && t.Concerns(d) {
			return t
		}
	}
	return nil
}

// Ask notes the portable keys of the settings that a typed update names.
func (l *Launch) Ask(keys ...[]string) {
	if l.tenure != nil {
		l.tenure.NoteAsks(keys)
	}
}

// Concedes reports whether the owner leaves the setting with a portable key to another, so that an edit must skip it.
func (l *Launch) Concedes(key []string) bool { return l.tenure != nil && l.tenure.Concedes(key) }

// Claim is Ask for one setting, unless the owner concedes it. It reports whether the edit is to set it.
func (l *Launch) Claim(key []string) bool {
	if l.Concedes(key) {
		return false
	}
	l.Ask(key)
	return true
}

// InheritOnce returns the settings that a new runtime starts from. They are those of inherit
// only when it is first created: an owner's runtime is withdrawn and added again at each run,
// and keeps what it had, whatever has become of its parent.
func (l *Launch) InheritOnce(p Prediction, r runtimeconfig.Runtime,
	inherit func() (*tree.Node, error)) (*tree.Node, error) {
	if l.tenure != nil {
		if kept := l.tenure.Inheritance(p, l.Source, r); kept != nil {
			return kept, nil
		}
	}
	return inherit()
}
