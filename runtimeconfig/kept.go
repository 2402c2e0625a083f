package runtimeconfig

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// reportKept says what the owner no longer asks for and cannot take back, in the files that the
// engine has no claims on.
func (d *Draft) reportKept() {
	for _, file := range d.order {
		w := file.withdrawal
		if w == nil || d.plan().Claimed[file.path] {
			continue
		}
		for _, stay := range w.Stays {
			if !file.asksFor(stay.Unit) {
				d.reportStay(stay)
			}
		}
		if !file.written && w.Record.IsByText() {
			d.reportMissing(w.Record, file.onDisk)
		}
		if !d.plan().Reverts {
			continue
		}
		for _, place := range w.Kept {
			const format = "this stays, since it has been changed after %s wrote it"
			d.Report(kept(SeverityInfo, Position(place), format, d.owner))
		}
	}
}

// asksFor reports whether an edit has named a unit, or has replaced or removed it.
func (f *draftFile) asksFor(u ledger.Unit) bool {
	return f.written && (u.IsAmong(f.needs) || !f.withdrawal.Record.Leaves(u, f.onDisk, f.content))
}

func (d *Draft) reportStay(stay ledger.Stay) {
	at := Position(stay.Position)
	if stay.Heir != "" {
		d.Report(kept(SeverityInfo, at, "%s stays whole, since %s relies on it", stay.Unit, stay.Heir))
		return
	}
	f := kept(SeverityWarning, at, "%s stays whole, since it has been changed after %s wrote it", stay.Unit, d.owner)
	f.Remedy = "To remove it all the same, revert with Policy.RemoveHeld (-remove-held)."
	d.Report(f)
}

// reportMissing names what is no longer where a record says, since the record now goes.
func (d *Draft) reportMissing(r ledger.Record, current []byte) {
	const format = "%s that %s wrote is no longer there; if it was moved, it stays"
	at := Position{File: r.Path}
	if current != nil {
		for _, u := range r.Missing(current) {
			d.Report(kept(SeverityInfo, at, format, "the table "+u.String(), d.owner))
		}
		return
	}
	if r.After == nil || ledger.Same(r.Before, r.After) {
		return
	}
	f := kept(SeverityInfo, at, format, "the file", d.owner)
	if twin := d.twinOf(r); twin != "" {
		f = kept(SeverityWarning, Position{File: twin}, "this file stays: it has what %s wrote to %s, which is gone",
			d.owner, r.Path)
		f.Remedy = "Remove it by hand if it is that file."
	}
	d.Report(f)
}

// twinOf returns a file that has what a record wrote, and whose path differs in one name, as after
// the renaming of a file or a folder. It returns "" if there is none.
func (d *Draft) twinOf(r ledger.Record) string {
	names := strings.Split(r.Path, "/")
	const belowTopFolder = 2
	for i := len(names) - 1; i >= belowTopFolder; i-- {
		pattern := path.Join("/", path.Join(names[:i]...), "*", path.Join(names[i+1:]...))
		candidates, _ := rootfs.Glob(d.disk, pattern)
		isTwin := func(name string) bool {
			info, err := rootfs.Stat(d.disk, name)
			isAccountedFor := d.files[name] != nil && d.files[name].withdrawal != nil
			if err != nil || info.Size() != int64(len(r.After)) || isAccountedFor {
				return false
			}
			content, _ := rootfs.ReadFile(d.disk, name)
			return ledger.Same(content, r.After)
		}
		if found := slices.IndexFunc(candidates, isTwin); found >= 0 {
			return candidates[found]
		}
	}
	return ""
}

func kept(severity Severity, at Position, format string, args ...any) Finding {
	return Finding{Code: codeKept, Severity: severity, Position: at, Message: fmt.Sprintf(format, args...)}
}
