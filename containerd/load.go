package containerd

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const maxImports = 1000

// importRequest is a file to read, and the entry of imports that asks for it.
type importRequest struct {
	name  string
	entry *tree.Node
}

// load reads the main file and then its imports, breadth first.
func (p *prediction) load() error {
	queue := []importRequest{{name: p.MainFile}}
	seen := map[string]bool{p.MainFile: true}
	expanded, byPath := map[string]bool{}, map[string]*engine.File{}
	for ; len(queue) > 0; queue = queue[1:] {
		f, err := p.Open(queue[0].name)
		if err != nil {
			return err
		}
		p.checkFile(f, queue[0].entry)
		// A missing main file counts as an empty one.
		if f.Doc == nil || (f.IsMissing() && queue[0].entry != nil) {
			continue
		}
		// One file can be imported under two names, and is edited under the first.
		f = cmp.Or(byPath[f.Resolved], f)
		byPath[f.Resolved] = f
		root := f.Doc.Root()
		settings := p.decode(root, fileKeys, nil)
		p.checkVersion(settings.Get("version"))
		p.layers = append(p.layers, layer{f, root, p.convertFile(settings)})
		for _, entry := range settings.Get("imports").Items() {
			pattern := p.importPattern(queue[0].name, entry)
			if p.Node == nil || expanded[pattern] {
				continue
			}
			expanded[pattern] = true
			for _, name := range p.expand(pattern, entry) {
				if !seen[name] {
					seen[name], queue = true, append(queue, importRequest{name, entry})
				}
			}
			if len(seen) > maxImports+1 {
				return entry.Position().Errorf("more files are imported than the limit of %d", maxImports)
			}
		}
	}
	p.checkFinalVersion()
	return nil
}

func (p *prediction) importPattern(importer string, entry *tree.Node) string {
	if path.IsAbs(entry.Text) || strings.Contains(entry.Text, "*") && globsFromWorkingDirectory.has(p.release) {
		return p.Absolute(entry.Text)
	}
	return path.Join(path.Dir(importer), entry.Text)
}

func (p *prediction) expand(pattern string, entry *tree.Node) []string {
	if !strings.Contains(pattern, "*") {
		return []string{pattern}
	}
	names, err := rootfs.Glob(p.Node, pattern)
	if err != nil {
		p.Exit(engine.Problem(codeBadImport, entry.Position(), "the import %q is not a valid pattern", entry.Text).
			Do("Close or escape its brackets."))
	}
	return names
}

// checkFile records why the daemon would refuse a file. The entry is nil for the main file.
func (p *prediction) checkFile(f *engine.File, entry *tree.Node) {
	unread, isUnread := errors.AsType[*fs.PathError](f.Fault)
	flag, isNamed := p.Command.Flag(configFlag...)
	switch {
	case f.Fault == nil:
		p.CheckQuirks(&p.Verdict, f, func(quirk tree.QuirkKind) bool {
			accepting, known := acceptedQuirks[quirk]
			return known && accepting.has(p.release)
		})
	case isUnread && entry != nil:
		p.failImport(unread, entry)
	case !f.IsMissing():
		p.RefuseFile(p.FaultOf(f))
	case isNamed:
		p.Exit(engine.Problem(codeMissingConfig, flag.Position, "--config names %s, which does not exist", f.Name).
			Do("Create the file, or drop the flag."))
	}
}

func (p *prediction) failImport(unread *fs.PathError, entry *tree.Node) {
	f := engine.Problem(codeBadImport, entry.Position(), "the import %s cannot be read: %v", unread.Path, unread.Err)
	switch meant := p.lookalike(unread.Path); {
	case strings.Contains(entry.Text, "*") || !rootfs.IsMissing(unread):
		f = f.Do(`Make the import match regular files only, as "conf.d/*.toml" does.`)
	case strings.ContainsAny(entry.Text, "?["):
		f = f.Do(`Use "*": an import without one is a file's name, not a pattern.`)
	case meant != "":
		f = f.Do("Correct the name, if %s is meant. Otherwise remove the import.", meant)
	default:
		f = f.Do("Remove the import until the file exists.").Fixed(p.Replace(entry, nil))
	}
	p.Exit(f)
}

// lookalike returns the file beside a missing one whose name resembles it, or "".
func (p *prediction) lookalike(missing string) string {
	entries, _ := rootfs.ReadDir(p.Node, path.Dir(missing))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return suggest.Closest(path.Base(missing), slices.Values(names))
}

// checkVersion applies the rules for one file's version, which is nil if it declares none.
func (p *prediction) checkVersion(declared *tree.Node) {
	version, _ := declared.Int()
	switch {
	case convertsEachFile.has(p.release) && (version < 0 || version > int64(p.layout)):
		p.refuseVersion(declared)
	case containerd2.has(p.release) && (version == 0 || version == 1) && p.isNewerThan(p.layout) && !p.Unreadable:
		// The daemon crashes while converting this file to the earlier one's version.
		p.refuseVersion(p.version)
	case refusesNewerDropIn.has(p.release):
		for _, l := range p.layers {
			if first, _ := l.settings.Get("version").Int(); first != 0 {
				if version > first {
					p.RefuseFile(engine.Problem(codeVersion, declared.Position(), "%s refuses a file whose version is above that of %s", p.Title, l.Name).
						See(l.settings.Get("version")).Do("Give all files one version."))
				}
				break
			}
		}
	}
	// containerd 2 raises a version 1 file to the version so far.
	if earlier, _ := p.version.Int(); version != 0 && (version != 1 || earlier < 0 || containerd1.has(p.release)) {
		p.version = declared
	}
}

// checkFinalVersion applies the rules for the version that governs all files.
func (p *prediction) checkFinalVersion() {
	version, _ := p.version.Int()
	tooNew := p.isNewerThan(p.layout) && refusesNewerVersion.has(p.release)
	if (tooNew || version < 0 && containerd2.has(p.release)) && !p.Unreadable {
		p.refuseVersion(p.version)
	}
}

func (p *prediction) refuseVersion(declared *tree.Node) {
	p.RefuseFile(engine.Problem(codeVersion, declared.Position(), "%s reads config versions 1 to %d, not %s", p.Title, p.layout, declared.Text).
		Do("Migrate the file to version %d, or upgrade containerd.", p.layout))
}
