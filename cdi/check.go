package cdi

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Check returns the findings of [Load], and one for each path that a spec names
// and the node lacks, even in a spec that the daemon rejects; past a spec's first
// few, one finding counts the rest. Where another cdiVersion is all that a spec
// needs, its finding has a fix.
func Check(node fs.FS, daemon *runtimeconfig.Effective) runtimeconfig.Findings {
	l := load(node, daemon)
	findings := l.findings
	for _, file := range l.files {
		c := pathCheck{node: l.node, seen: map[string]int{}}
		anyNeeded := false
		for name, device := range file.devices() {
			supplier := l.suppliers[name]
			needed := supplier == nil || supplier.priority <= file.priority
			anyNeeded = anyNeeded || needed
			c.checkEdits(field(device, "containerEdits"), needed)
		}
		c.checkEdits(field(file.root, "containerEdits"), anyNeeded)
		findings = append(findings, abridge(c.findings)...)
	}
	return findings
}

// These limits keep a report short: a driver upgrade takes away a hundred paths at
// once, and each device repeats its hooks.
const (
	maxMissingPaths = 8
	maxRelated      = 2
)

// abridge sorts one spec's missing paths, and makes one finding of all but the first few.
func abridge(missing runtimeconfig.Findings) runtimeconfig.Findings {
	if len(missing) > maxMissingPaths+1 {
		rest := missing[maxMissingPaths:]
		summary := rest[0]
		summary.Message += fmt.Sprintf(", and names %d more paths that do not", len(rest)-1)
		if len(rest.Errors()) > 0 {
			summary.Severity = runtimeconfig.SeverityError
		}
		missing = append(missing[:maxMissingPaths], summary)
	}
	slices.SortStableFunc(missing, byPosition)
	return missing
}

// pathCheck looks for the host paths of one spec.
type pathCheck struct {
	node fs.FS
	// seen maps each path so far to the index of its finding, or to pathExists.
	seen     map[string]int
	findings runtimeconfig.Findings
}

// pathExists stands for the index of a finding where none is due.
const pathExists = -1

// checkEdits checks container edits. They are not needed while another spec overrides them.
func (c *pathCheck) checkEdits(edits *tree.Node, needed bool) {
	for _, hook := range field(edits, "hooks").Items() {
		if field(hook, "hookName").Str() != hookInContainer {
			c.checkPath(field(hook, "path"), "runs the hook", needed)
		}
	}
	for _, node := range field(edits, "deviceNodes").Items() {
		kind := field(node, "type").Str()
		if kind == "p" {
			continue // a FIFO has no counterpart on the host
		}
		name := field(node, "hostPath")
		if name.Str() == "" {
			name = field(node, "path")
		}
		// Given a type and a number, the runtime makes the file without the host's.
		major, _ := field(node, "major").Int()
		readsHostFile := kind == "" || major == 0
		c.checkPath(name, "exposes the device", needed && readsHostFile)
	}
	// Mounts come last, so that their number does not crowd the others out of the report.
	for _, mount := range field(edits, "mounts").Items() {
		if isBind(field(mount, "type").Str(), field(mount, "options").Strings()) {
			c.checkPath(field(mount, "hostPath"), "mounts", needed)
		}
	}
}

// hookInContainer is the one hook whose program lies in the container.
const hookInContainer = "startContainer"

// isBind reports whether a mount's source is a file on the host.
func isBind(kind string, options []string) bool {
	saysBind := func(word string) bool { return word == "bind" || word == "rbind" }
	return kind == "" || saysBind(kind) || slices.ContainsFunc(options, saysBind)
}

// checkPath reports the path that a value names, once, if the node lacks it. The
// finding is an error if any use of the path is fatal to a container.
func (c *pathCheck) checkPath(at *tree.Node, verb string, fatal bool) {
	name := at.Str()
	i, seen := c.seen[name]
	switch {
	case !seen && !isMissing(c.node, name):
		c.seen[name] = pathExists
		return
	case !seen:
		i = len(c.findings)
		c.seen[name] = i
		c.findings = append(c.findings, runtimeconfig.Finding{
			Code: codeMissingPath, Severity: runtimeconfig.SeverityWarning, Position: positionOf(at),
			Message: secret.Text(fmt.Sprintf("the CDI spec %s %q, which does not exist", verb, name)),
			Remedy:  remedyForMissing(name),
		})
	case i == pathExists:
		return
	case len(c.findings[i].Related) < maxRelated:
		c.findings[i].Related = append(c.findings[i].Related, positionOf(at))
	}
	if fatal {
		c.findings[i].Severity = runtimeconfig.SeverityError
	}
}

func remedyForMissing(name string) string {
	if strings.Contains(name, "/dev/") {
		return "Load the device's driver, and make the file. Generate the spec again only if the device is gone for good."
	}
	return "Generate the spec again, as after every driver upgrade."
}

// isMissing reports whether the node is known to lack a path. Under an empty /dev,
// /proc or /sys that cannot be known: the node is an image that is not running.
func isMissing(node fs.FS, name string) bool {
	if !path.IsAbs(name) {
		return false
	}
	if _, err := rootfs.Stat(node, name); !rootfs.IsMissing(err) {
		return false
	}
	top, _, _ := strings.Cut(rootfs.Name(name), "/")
	if !slices.Contains([]string{"dev", "proc", "sys"}, top) {
		return true
	}
	entries, err := rootfs.ReadDir(node, top)
	return err != nil || len(entries) > 0
}
