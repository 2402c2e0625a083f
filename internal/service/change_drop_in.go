package service

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// All owners share one drop-in, since a later ExecStart would hide an earlier one.
const dropInHead = ledger.Signature + ", to change the daemon's flags.\n[Service]\n"

// maxPrefix bounds the row of z's that has our drop-in read after the others.
const maxPrefix = 8

func (u *unit) dropInFolder() string { return "/etc/systemd/system/" + u.name + unitSuffix + ".d" }

// respell changes arguments of a unit's command: in the variable that gives them all, or else by
// a drop-in that repeats the command. Its other words keep their spelling, variables included.
func (r *rewriter) respell(change Change) []Write {
	if len(r.unit.starts) != 1 {
		return nil
	}
	line := r.unit.starts[0]
	// The words line.args[first:last+1] give the arguments that change, and perhaps more.
	first, last, seen := -1, -1, 0
	if line.has(prefixOwnName) {
		seen = -1
	}
	var args []string
	for i, word := range line.args {
		given := []text{word}
		if !line.has(prefixNoExpansion) {
			given = expand(word, func(name string) text { return r.variables[name] })
		}
		given = slices.DeleteFunc(given, func(t text) bool { return !t.isKnown() })
		if seen < change.To && seen+len(given) > change.From {
			if first < 0 {
				first = i
			}
			last = i
			for j, arg := range given {
				if seen+j == change.From {
					args = append(args, change.Words...)
				} else if seen+j < change.From || seen+j >= change.To {
					args = append(args, arg.String())
				}
			}
		}
		seen += len(given)
	}
	if first < 0 {
		return nil
	}

	var writes []Write
	if name, rest := line.args[first].drop(1).name(); first == last && line.args[first].hasPrefix("$") && len(rest) == 0 {
		writes = r.assign(name, strings.Join(quoteEach(args, doubleQuoted), " "))
	}
	spelt := slices.Concat(line.spelt[:1+first], quoteEach(args, line.quote), line.spelt[1+last+1:])
	const key = "ExecStart="
	return append(writes, r.dropIns(sourceOf(line.program), key, key, key+strings.Join(spelt, " "))...)
}

// dropIns returns our drop-in with lines in the place of those that start with a prefix, under each
// name that it may need in order to be read last.
func (r *rewriter) dropIns(copiedFrom, prefix string, lines ...string) (writes []Write) {
	for length := 2; length <= maxPrefix; length++ {
		name := path.Join(r.unit.dropInFolder(), strings.Repeat("z", length)+"-runtimeconfig.conf")
		old, err := rootfs.ReadFile(r.node, name)
		if rootfs.IsMissing(err) {
			old = []byte(dropInHead)
		}
		if !ledger.IsSigned(old) || !r.isLocal(name) {
			continue
		}
		kept := strings.Split(strings.TrimSuffix(string(old), "\n"), "\n")
		kept = slices.DeleteFunc(kept, func(line string) bool {
			return strings.HasPrefix(line, prefix) && !strings.HasSuffix(line, `\`)
		})
		content := strings.Join(append(kept, lines...), "\n") + "\n"
		writes = append(writes, Write{Name: name, Content: []byte(content), CopiedFrom: copiedFrom})
	}
	return writes
}

// hasOnlyOurLines reports whether a file is our drop-in, and nobody has added a comment or another kind of setting.
func hasOnlyOurLines(content string) bool {
	rest, isOurs := strings.CutPrefix(content, dropInHead)
	for line := range strings.Lines(rest) {
		key, _, _ := strings.Cut(line, "=")
		isOurs = isOurs && slices.Contains([]string{"ExecStart", "Environment", "UnsetEnvironment"}, key)
	}
	return isOurs
}
