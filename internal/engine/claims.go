package engine

import (
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	// Error. Another system owns this file, such as OpenShift's Machine Config Operator or NixOS. The remedy
	// says where the change belongs.
	codeOwnedElsewhere runtimeconfig.Code = "plan.owned-elsewhere"
	// CodeTransient is a warning that the node's provisioner undoes an edit.
	CodeTransient = codeTransient
	// Warning. The node's provisioner undoes this edit at the next boot, which the caller has accepted, or
	// when it reimages the node.
	codeTransient runtimeconfig.Code = "plan.transient"
)

// AcceptTransience is the remedy for an edit that lasts until the next boot.
const AcceptTransience = "If you run at each boot, accept that with Policy.Transient (-transient)."

// claimOn returns another system's hold on the file that a change is to, or nil.
func (l *Launch) claimOn(node fs.FS, name string, content []byte) *distro.Claim {
	resolved, _ := rootfs.Resolve(node, name)
	old, _ := rootfs.ReadFile(node, name)
	return distro.Claims(node)(distro.Edit{Daemon: string(l.Name), Path: resolved, Old: old, New: content})
}

// IsForbidden reports whether another system owns a file, so that a change has to go to another.
func (l *Launch) IsForbidden(f *File) bool {
	if l.Node == nil {
		return false
	}
	claim := l.claimOn(l.Node, f.Name, nil)
	return claim != nil && claim.Fate == distro.Forbidden
}

// warnOfOwners adds to each remedy for a file that must not be changed who owns it.
func (l *Launch) warnOfOwners(findings runtimeconfig.Findings) {
	if len(findings) == 0 || distro.System(l.Node) == nil {
		return
	}
	for i, f := range findings {
		if f.File == "" || f.Remedy == "" || f.Fix != nil || f.Severity == runtimeconfig.SeverityInfo {
			continue
		}
		content, _ := rootfs.ReadFile(l.Node, f.File)
		if claim := l.claimOn(l.Node, f.File, content); claim != nil && claim.Fate == distro.Forbidden {
			findings[i].Remedy += " But " + claim.Cause + ". " + claim.Remedy
		}
	}
}

// RefuseClaimed returns a refusal, with a code of the driver's, if the next start undoes a write.
func (l *Launch) RefuseClaimed(code runtimeconfig.Code, w Write) error {
	claim := l.claimOn(l.Node, w.Name, w.Content)
	if claim == nil || claim.Fate != distro.LostAtStart {
		return nil
	}
	return Refuse("the edit would not last", Problem(code, inFile(w.Name), "%s", claim.Cause).Do("%s", claim.Remedy))
}

// checkUnclaimed refuses a fix whose changes another system forbids or undoes.
func (l *Launch) checkUnclaimed(changes []Write) error {
	for _, w := range changes {
		if claim := l.claimOn(l.Node, w.Name, w.Content); claim != nil && claim.Fate != distro.LostWithNode {
			return Refuse(claim.Cause)
		}
	}
	return nil
}

// judgeClaims holds a plan's changes against the systems that own their files. It returns warnings, or a refusal.
func (l *Launch) judgeClaims(plan *review.Plan) (runtimeconfig.Findings, error) {
	var findings []Finding
	for _, c := range plan.Changes {
		claim := l.claimOn(plan.Node, c.Path, c.New)
		_, isWritten := plan.Written[c.Path]
		// An owner may always take back its own bytes, unless the other system has come to expect them.
		isHarmless := !isWritten && claim != nil && (claim.Fate != distro.Forbidden || (c.Restores && c.New != nil))
		if claim == nil || isHarmless {
			continue
		}
		f := Problem(codeOwnedElsewhere, inFile(c.Path), "%s", claim.Cause).Do("%s", claim.Remedy)
		isAccepted := claim.Fate == distro.LostAtBoot && plan.Transient
		if isAccepted || claim.Fate == distro.LostWithNode {
			f.Code = codeTransient
			f = f.Warning()
		} else if claim.Fate == distro.LostAtBoot {
			f = f.Do("%s %s", AcceptTransience, claim.Remedy)
		}
		findings = append(findings, f)
	}
	all := Public(findings)
	if faults := all.Errors(); len(faults) > 0 {
		return nil, &runtimeconfig.RefusedError{Reason: "another system owns a file that would change", Findings: faults}
	}
	return all, nil
}
