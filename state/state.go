// Package state reads a state file: all that one owner wants of a node, in YAML, TOML or JSON.
//
//	owner: node-agent
//	cgroupDriver: systemd
//	registries:
//	  - host: docker.io
//	    mirrors: ["https://mirror.example"]
//	nvidia: {default: nvidia}
//	settings:
//	  docker: {log-driver: local}
//
// [Parse] checks a file, and [File.Edit] turns it into one edit, so that the daemon is restarted at
// most once. [Schema] describes every key.
package state

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// File is what a state file says.
type File struct {
	// Owner is the one to make the plan for.
	Owner  string
	Intent runtimeconfig.Intent
	// NVIDIA is nil unless the file asks for the NVIDIA runtimes.
	NVIDIA *nvidia.Options
	// Settings has a fragment for [runtimeconfig.Daemon.Overlay] for each daemon that the file has a section for.
	Settings map[runtimeconfig.DaemonName]runtimeconfig.Value
}

// Edit returns the edit that brings a daemon to the state. What the file no longer asks for goes,
// as in any plan of its owner. A file whose settings undo its other keys is an error.
func (f *File) Edit(daemon runtimeconfig.Daemon) runtimeconfig.Edit {
	if err := errors.Join(argument.NotNil("file", f), argument.NotNil("daemon", daemon)); err != nil {
		return func(*runtimeconfig.Draft) error { return err }
	}
	// Runtimes come first, since the settings may refine them. The default and the cgroup driver come
	// last, since they concern every runtime.
	rest := f.Intent
	rest.Runtimes = nil
	var runtimes, gpus, settings, others runtimeconfig.Edit
	if len(f.Intent.Runtimes) > 0 {
		runtimes = daemon.Ensure(runtimeconfig.Intent{Runtimes: f.Intent.Runtimes})
	}
	if f.NVIDIA != nil {
		gpus = nvidia.Ensure(daemon, f.nvidiaOptions())
	}
	if fragment := f.Settings[daemon.Name()]; fragment.Exists() {
		settings = daemon.Overlay(fragment, clearingEmptyLists(fragment))
	}
	if !reflect.ValueOf(rest).IsZero() {
		others = daemon.Ensure(rest)
	}
	// A file that asks for nothing still takes back what its owner did for the daemon.
	guard := func(draft *runtimeconfig.Draft) error {
		draft.Guard(daemon)
		return f.Intent.Validate()
	}
	mend := whileBroken(daemon, settings, daemon.Ensure(f.Intent))
	edits := []runtimeconfig.Edit{guard, mend, runtimes, gpus, settings, others}
	if settings != nil {
		edits = append(edits, stillHolds(runtimes, gpus, settings))
	}
	return runtimeconfig.Policy{}.For(edits...)
}

// clearingEmptyLists makes an empty list mean what it says. Merged, it would leave the node's items.
func clearingEmptyLists(fragment runtimeconfig.Value) *runtimeconfig.MergeOptions {
	opts := &runtimeconfig.MergeOptions{ListsByKey: map[string]runtimeconfig.ListPolicy{}}
	for _, value := range tree.Ref(fragment).Node().Leaves() {
		if value.Is(tree.Array) && len(value.Items()) == 0 {
			opts.ListsByKey[value.Key] = runtimeconfig.ReplaceLists
		}
	}
	return opts
}

// whileBroken returns the edit that tries others in turn as long as the daemon does not work. No part of a
// file can be carried out before the part that mends it, as where a package has disabled CRI.
func whileBroken(daemon runtimeconfig.Daemon, edits ...runtimeconfig.Edit) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		for _, edit := range edits {
			if now, err := daemon.Inspect(draft); err != nil || now.Outcome == runtimeconfig.Runs {
				break
			}
			// A refused edit writes nothing, and is made again in its turn.
			_ = runtimeconfig.Policy{}.For(edit)(draft)
		}
		return nil
	}
}

// nvidiaOptions takes in the file's default if that is NVIDIA's, since it must wrap what it replaces.
func (f *File) nvidiaOptions() nvidia.Options {
	opts := *f.NVIDIA
	isDefault := func(r runtimeconfig.Runtime) bool { return r.Name == f.Intent.Default }
	if opts.Default == "" && slices.ContainsFunc(opts.Intent().Runtimes, isDefault) {
		opts.Default = f.Intent.Default
	}
	return opts
}

// stillHolds returns the edit that fails if one of the earlier edits would change something again.
func stillHolds(edits ...runtimeconfig.Edit) runtimeconfig.Edit {
	const contradiction = "the state file's settings contradict its other keys"
	return func(draft *runtimeconfig.Draft) error {
		for _, edit := range edits {
			again, err := runtimeconfig.NewPlan(draft, "", runtimeconfig.Policy{Transient: true}.For(edit))
			if err != nil {
				return fmt.Errorf("%s: %w", contradiction, err)
			}
			if !again.Empty() {
				return fmt.Errorf("%s:\n%s", contradiction, strings.TrimSuffix(again.Diff(), "\n"))
			}
		}
		return nil
	}
}
