package engine

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A caller may have only parts of a node mounted. What it cannot see is unknown:
//
//	the main file       there is no prediction, only an error
//	an import, a unit   the prediction goes by the rest, and a finding says so
//	a program           it is not called missing

// MountTheService is the remedy for flags that are unknown because a service's files are not mounted.
const MountTheService = "Mount that too, which may be read-only (-mount), or give the flags as Daemon.Args."

// Unseen returns the finding that a path is not mounted, with what follows from that.
func Unseen(name, consequence string) Finding {
	return Problem(review.CodeUnseen, inFile(name), "%s is outside the node's mounts, so %s", name, consequence).
		Do("Mount it, and say where (-mount).").Warning()
}

// UnseenImport returns the finding that the daemon reads a file, or files by a pattern, that the caller cannot.
func (l *Launch) UnseenImport(name string) Finding {
	return Unseen(name, "what it adds to "+l.Title+"'s settings, or overrides, is unknown")
}

// SkipImport records that the prediction goes without an import, which is not mounted.
func (l *Launch) SkipImport(v *Verdict, name string, entry *tree.Node) {
	v.unseen = append(v.unseen, l.UnseenImport(name).See(entry))
}

// IsPartial reports whether the daemon reads files that the prediction could not.
func (v *Verdict) IsPartial() bool { return len(v.unseen) > 0 }

// predict asks the driver. It fails where the daemon would not work on the files that are
// mounted, and has others to read: those may well hold what it lacks, such as its default runtime.
func (l *Launch) predict() ([]Prediction, error) {
	all, err := l.Predict(l)
	if err != nil {
		return nil, err
	}
	v := likeliest(all).Summary()
	if v.IsPartial() && v.Outcome != runtimeconfig.Runs && !v.Unreadable {
		return nil, &fs.PathError{Op: "read", Path: v.unseen[0].File, Err: rootfs.ErrUnseen}
	}
	return all, nil
}

// explainUnseen says how to go on from an error of a prediction, if a mount would help.
func (l *Launch) explainUnseen(err error) error {
	if !rootfs.IsUnseen(err) {
		return err
	}
	return fmt.Errorf("what %s loads is unknown: %w; mount it, and say where (-mount)", l.Title, err)
}

// certainOnly leaves out the findings that an unseen import could make untrue, and all fixes.
func certainOnly(findings []Finding) (certain []Finding) {
	ofTheText := []runtimeconfig.Kind{
		runtimeconfig.KindUnreadable, runtimeconfig.KindInvalid, runtimeconfig.KindUnknownKey,
		runtimeconfig.KindDeprecated, runtimeconfig.KindUncertain,
	}
	for _, f := range findings {
		if slices.Contains(ofTheText, f.Code.Kind()) {
			certain = append(certain, f.Fixed(nil))
		}
	}
	return certain
}

// JudgeUnseen is JudgePlan for a daemon that cannot be predicted, with the error that says why.
// It lets through only changes to files that hold none of the daemon's settings.
func JudgeUnseen(draft *runtimeconfig.Draft, unknown error) error {
	plan := review.Of(draft)
	for _, c := range plan.Changes {
		if !isApartFromSettings(c.Path) {
			return unknown
		}
	}
	draft.Report(Public(protectSecrets(plan))...)
	return nil
}

// isApartFromSettings reports whether a file is one about registries, or a CDI spec.
func isApartFromSettings(name string) bool {
	folder := path.Dir(name)
	isOfOneRegistry := path.Base(path.Dir(folder)) == "certs.d"
	return isOfOneRegistry || slices.Contains([]string{"cdi", "certs.d", "registries.conf.d"}, path.Base(folder))
}

// CheckStateFolder refuses a chosen state folder whose files the daemon would take for its own,
// as CRI-O does all that is below its drop-in folder.
func (l *Launch) CheckStateFolder(present Prediction) error {
	state := rootfs.StateFolder(l.Node)
	if state == rootfs.DefaultStateFolder {
		return nil
	}
	resolved, err := rootfs.Resolve(l.Node, state)
	if err != nil {
		return err
	}
	samples := []string{path.Join(resolved, "journal"), path.Join(ledger.FolderIn(resolved), "owner.json")}
	node := overlay.New(l.Node)
	for _, name := range samples {
		node.Set(name, []byte{}, privateMode)
	}
	next, _, _, err := l.On(node).Upcoming()
	if err != nil {
		return err
	}
	all, err := next.Predict(next)
	if err != nil {
		return err
	}
	with := likeliest(all)
	isSample := func(f *File) bool { return slices.Contains(samples, f.Resolved) }
	if slices.ContainsFunc(with.Files(), isSample) || IsWorse(with.Summary().Outcome, present.Summary().Outcome) {
		return fmt.Errorf("%s would read the state folder %s as configuration: choose another (-state)", l.Title, state)
	}
	return nil
}
