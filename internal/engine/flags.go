package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A flag or a variable of the daemon's service beats its files. If the caller allows, a goal names
// the values that those are to give, the driver spells them, and package service finds the place.
// The result is predicted and judged together with the proposal for the files.

const (
	// Error. A flag decides a setting and cannot be changed: it is not in an environment file or a systemd
	// unit, or the new value is a secret, which every user could read in the command line.
	codeFlagNotEditable runtimeconfig.Code = "plan.flag-not-editable"
	// Info. A plan changes a unit's drop-in, so systemd must reread its files before the daemon restarts.
	codeDaemonReload runtimeconfig.Code = "plan.daemon-reload"
)

// AllowFlagEdits ends the remedy for a setting that a flag decides.
const AllowFlagEdits = "allow that with Policy.EditFlags (-edit-flags)"

// IsByFlag reports whether a flag or a variable gives a value.
func IsByFlag(origin runtimeconfig.Origin) bool {
	return origin.Kind == runtimeconfig.FromFlag || origin.Kind == runtimeconfig.FromEnvironment
}

// SplitByFlags sorts changes into those that flags are to bring about, and those for the files.
func (l *Launch) SplitByFlags(p Prediction, changes []tree.Change) (ofFlags, ofFiles []tree.Change) {
	for _, c := range changes {
		// A distribution's units are its own, and may not survive a boot.
		if l.EditsFlags && !l.Distribution().OwnsUnit() && IsByFlag(p.Setting(c.Path).Origin) {
			ofFlags = append(ofFlags, c)
		} else {
			ofFiles = append(ofFiles, c)
		}
	}
	return ofFlags, ofFiles
}

// SolveForFlags finds the edit that has flags give just these values, whose keys are portable.
func (l *Launch) SolveForFlags(changes []tree.Change) (*Result, error) {
	return l.Solve(runtimeconfig.Exits, func(targets []Prediction) (*Request, error) {
		request := &Request{}
		for _, target := range targets {
			local := slices.Clone(changes)
			for i := range local {
				local[i].Path = target.Local(local[i].Path)
			}
			request.Goals = append(request.Goals, Goal{Before: target, Asked: local, OfFlags: local})
		}
		return request, nil
	})
}

// changeFlags adds to an attempt what a goal wants of the flags, and reports whether that is anything.
func (a *attempt) changeFlags(goal Goal, now Prediction) (isChanged bool, err error) {
	if len(goal.OfFlags) == 0 {
		return false, nil
	}
	changes := a.launch.Reflag(now, goal.OfFlags)
	if len(changes) == 0 {
		return false, nil
	}
	command, writes, err := a.launch.RewriteCommand(changes)
	if err != nil {
		return false, err
	}
	a.launch = a.launch.With()
	a.launch.Node, a.launch.Command = (&Result{Writes: writes}).After(a.launch.Node), command
	a.serviceWrites = slices.Concat(a.serviceWrites, writes)
	return true, nil
}

// RewriteCommand returns the command with changes made, and the writes that make them.
func (l *Launch) RewriteCommand(changes []service.Change) (*service.Command, []Write, error) {
	at := l.Command.Env[changes[0].Variable].Position
	if changes[0].Variable == "" {
		at = l.Command.Args[changes[0].From].Position
	}
	refuse := func(cause string) error {
		return Refuse("a flag stands in the way",
			Problem(codeFlagNotEditable, at, "the flags of %s cannot be changed: %s", l.Title, cause).
				Do("Change or remove the flag by hand."))
	}
	if slices.ContainsFunc(changes, l.addsSecret) {
		return nil, nil, refuse("the new value has a secret, which every user could then read")
	}
	command, files, err := l.Command.Rewrite(l.Node, changes)
	if err != nil {
		return nil, nil, refuse(err.Error())
	}
	writes := make([]Write, len(files))
	for i, f := range files {
		copied := Copy{Key: "the command", From: inFile(f.CopiedFrom), To: f.Name}
		if err := l.checkCopies([]Copy{copied}); err != nil {
			return nil, nil, refuse("text of " + f.CopiedFrom + " would go to " + f.Name + ", which more users can read")
		}
		options := runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart, Mode: l.ModeLike(f.CopiedFrom, f.Name)}
		writes[i] = Write{Name: f.Name, Content: f.Content, WriteOptions: options, IsPredicted: true}
	}
	return command, writes, nil
}

func (l *Launch) addsSecret(change service.Change) bool {
	return slices.ContainsFunc(change.Words, func(word string) bool {
		isOld := slices.ContainsFunc(l.Command.Args, func(arg service.Word) bool { return arg.Text == word })
		return !isOld && secret.Text(word) != word
	})
}

// withoutFlagged returns a model without the lists that flags give. Those may have items that
// a callback never saw, so it cannot have asked for the whole.
func withoutFlagged(p Prediction, model *tree.Node) *tree.Node {
	rest := model
	for key, value := range model.Leaves() {
		if value.Is(tree.Array) && IsByFlag(p.Setting(key).Origin) {
			rest = rest.Without(key...)
		}
	}
	return rest
}

// noteServiceChanges has a plan restart the daemon if it changes what flags give, and says if
// systemd has to be told first.
func noteServiceChanges(plan *review.Plan, before, after *runtimeconfig.Effective) (remarks []Finding) {
	plan.Activates = plan.Activates || !maps.Equal(givenByFlags(before), givenByFlags(after))
	for _, c := range plan.Changes {
		if strings.Contains(c.Path, ".service.d/") {
			f := Problem(codeDaemonReload, inFile(c.Path), "systemd does not notice a change to this file by itself").
				Do(`Unless the daemon is restarted with the plan, run "systemctl daemon-reload" before its restart.`)
			remarks = append(remarks, f.Info())
		}
	}
	return remarks
}

// givenByFlags returns the text of the values that flags and variables give, by that of their keys.
func givenByFlags(loaded *runtimeconfig.Effective) map[string]string {
	given := map[string]string{}
	for _, s := range loaded.Settings {
		if IsByFlag(s.Origin) {
			given[tree.FormatPath(s.Key)] = tree.Ref(s.Value).Node().JSON()
		}
	}
	return given
}
