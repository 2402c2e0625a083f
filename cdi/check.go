package cdi

import (
	"cmp"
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
	registry := Load(node, daemon)
	findings := registry.Findings
	for _, file := range registry.Files {
		c := pathCheck{node: node, seen: map[string]int{}}
		anyNeeded := false
		for name, device := range file.devices() {
			winner := registry.Devices[name]
			needed := winner == nil || winner.priority <= file.priority
			anyNeeded = anyNeeded || needed
			c.edits(field(device, "containerEdits"), needed)
		}
		c.edits(field(file.root, "containerEdits"), anyNeeded)
		findings = append(findings, abridge(c.findings)...)
	}
	return findings
}

// A driver upgrade takes away a hundred paths at once, and each device repeats its hooks.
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
	// seen holds the place in findings of each path so far, or -1 if it exists.
	seen     map[string]int
	findings runtimeconfig.Findings
}

// edits checks container edits. They are not needed while another spec overrides them.
func (c *pathCheck) edits(edits *tree.Node, needed bool) {
	for _, hook := range field(edits, "hooks").Items() {
		if field(hook, "hookName").Str() != hookInContainer {
			c.path(field(hook, "path"), "runs the hook", needed)
		}
	}
	for _, node := range field(edits, "deviceNodes").Items() {
		// Given a type and a number, the runtime makes the file without the host's.
		kind := field(node, "type").Str()
		major, _ := field(node, "major").Int()
		name := field(node, "hostPath")
		if name.Str() == "" {
			name = field(node, "path")
		}
		if kind != "p" {
			c.path(name, "exposes the device", needed && (kind == "" || major == 0))
		}
	}
	// Last, so that they do not crowd out the others.
	for _, mount := range field(edits, "mounts").Items() {
		if isBind(field(mount, "type").Str(), field(mount, "options").Strings()) {
			c.path(field(mount, "hostPath"), "mounts", needed)
		}
	}
}

// hookInContainer is the one hook whose program lies in the container.
const hookInContainer = "startContainer"

// isBind reports whether a mount's source is a file on the host.
func isBind(kind string, options []string) bool {
	return slices.Contains([]string{"bind", "rbind"}, cmp.Or(kind, "bind")) || slices.Contains(options, "bind") || slices.Contains(options, "rbind")
}

func (c *pathCheck) path(at *tree.Node, verb string, fatal bool) {
	name := at.Str()
	i, seen := c.seen[name]
	switch {
	case !seen && !isMissing(c.node, name):
		c.seen[name] = -1
		return
	case !seen:
		i, c.seen[name] = len(c.findings), len(c.findings)
		c.findings = append(c.findings, runtimeconfig.Finding{
			Code: codeMissingPath, Severity: runtimeconfig.SeverityWarning, Position: positionOf(at),
			Message: secret.Text(fmt.Sprintf("the CDI spec %s %q, which does not exist", verb, name)),
			Remedy:  "Generate the spec again, as after every driver upgrade.",
		})
	case i < 0:
		return
	case len(c.findings[i].Related) < maxRelated:
		c.findings[i].Related = append(c.findings[i].Related, positionOf(at))
	}
	if fatal {
		c.findings[i].Severity = runtimeconfig.SeverityError
	}
}

// isMissing is false where it cannot be known, as under the bare mount points of
// an image that is not running.
func isMissing(node fs.FS, name string) bool {
	if _, err := rootfs.Stat(node, name); !path.IsAbs(name) || !rootfs.IsMissing(err) {
		return false
	}
	top, _, _ := strings.Cut(rootfs.Name(name), "/")
	if !slices.Contains([]string{"dev", "proc", "sys"}, top) {
		return true
	}
	entries, err := rootfs.ReadDir(node, top)
	return err != nil || len(entries) > 0
}
