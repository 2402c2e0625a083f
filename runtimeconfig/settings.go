package runtimeconfig

import (
	"errors"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Set returns the edit that gives one setting a value: it is [Daemon.Overlay] for a single key.
// A list replaces the present one. The members of a map or a struct are set one by one, and
// the table's other members stay.
func Set(daemon Daemon, key Path, value any) Edit {
	encoded, err := model.Encode(value)
	if err != nil {
		return failing(fmt.Errorf("%s: %w", key.redacted(), err))
	}
	if encoded == nil || encoded.Is(tree.Null) {
		return failing(fmt.Errorf("%s: the value is nil; to remove the setting, use Delete", key.redacted()))
	}
	return overlayOne(daemon, key, encoded)
}

// Delete returns the edit that takes a setting, or a table of them, out of every file that
// the daemon reads. The key is as for [Daemon.Overlay].
func Delete(daemon Daemon, key Path) Edit {
	return overlayOne(daemon, key, &tree.Node{Kind: tree.Null})
}

func overlayOne(daemon Daemon, key Path, value *tree.Node) Edit {
	if err := argument.NotNil("daemon", daemon); err != nil {
		return failing(err)
	}
	if len(key) == 0 {
		return failing(errors.New("a setting needs a key"))
	}
	fragment, err := tree.NewTable().With(key, value)
	if err != nil {
		return failing(err)
	}
	return daemon.Overlay(valueOf(fragment), &MergeOptions{Lists: ReplaceLists})
}

func failing(err error) Edit { return func(*Draft) error { return err } }
