package containerd

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const maxImports = 1000

// request is a file to read, and the entry of imports that asks for it.
type request struct {
	name  string
	entry *tree.Node
}

// load reads the main file and then its imports, breadth first.
func (p *prediction) load(edits rewrites) error {
	queue := []request{{name: p.configPath}}
	seen := map[string]bool{p.configPath: true}
	expanded := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		f, err := p.open(queue[0].name)
		if err != nil {
			return err
		}
		if edits[f] == nil || f.fault == nil {
			p.checkFile(f, queue[0].entry)
		}
		if f.doc == nil {
			continue
		}
		root := edits.root(f)
		settings := p.decode(root, fileKeys, nil)
		p.checkVersion(settings.Get("version"))
		p.layers = append(p.layers, layer{f, root, p.convertFile(settings)})
		for _, entry := range settings.Get("imports").Items() {
			pattern := p.importPattern(queue[0].name, entry)
			if p.node == nil || expanded[pattern] {
				continue
			}
			expanded[pattern] = true
			for _, name := range p.expand(pattern, entry) {
				if !seen[name] {
					seen[name], queue = true, append(queue, request{name, entry})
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
		return p.absolute(entry.Text)
	}
	return path.Join(path.Dir(importer), entry.Text)
}

func (p *prediction) expand(pattern string, entry *tree.Node) []string {
	if !strings.Contains(pattern, "*") {
		return []string{pattern}
	}
	names, err := rootfs.Glob(p.node, pattern)
	if err != nil {
		p.fail(runtimeconfig.Exits, problem(codeBadImport, entry.Position(), "the import %q is not a valid pattern", entry.Text).
			remedy("Close or escape its brackets."))
	}
	return names
}

// checkFile records why the daemon would refuse a file.
func (p *prediction) checkFile(f *file, entry *tree.Node) {
	var syntax *tree.Error
	var unread *fs.PathError
	switch {
	case errors.As(f.fault, &syntax):
		p.refuseFile(problem(codeSyntax, syntax.Position(), "%s", syntax.Cause).remedy("Correct the file's TOML."))
	case !errors.As(f.fault, &unread):
		p.checkQuirks(f)
	case entry != nil:
		p.failImport(unread, entry)
	case f.doc == nil:
		p.refuseFile(problem(codeMissingConfig, tree.Position{File: f.name}, "the file cannot be read: %v", unread.Err).
			remedy("Put a regular file there."))
	default:
		if flag, given := p.command.Flag(configFlag...); given {
			p.fail(runtimeconfig.Exits, problem(codeMissingConfig, flag.Position, "--config names %s, which does not exist", f.name).
				remedy("Create the file, or drop the flag."))
		}
	}
}

func (p *prediction) refuseFile(f finding) {
	p.unreadable = true
	p.fail(runtimeconfig.Exits, f)
}

func (p *prediction) failImport(unread *fs.PathError, entry *tree.Node) {
	f := problem(codeBadImport, entry.Position(), "the import %s cannot be read: %v", unread.Path, unread.Err)
	switch meant := p.lookalike(unread.Path); {
	case strings.Contains(entry.Text, "*") || !rootfs.IsMissing(unread):
		f = f.remedy(`Make the import match regular files only, as "conf.d/*.toml" does.`)
	case strings.ContainsAny(entry.Text, "?["):
		f = f.remedy(`Use "*": an import without one is a file's name, not a pattern.`)
	case meant != "":
		f = f.remedy("Correct the name, if %s is meant. Otherwise remove the import.", meant)
	default:
		f = f.remedy("Remove the import until the file exists.").fix(p.fixValue(entry, nil))
	}
	p.fail(runtimeconfig.Exits, f)
}

// lookalike returns the file beside a missing one whose name resembles it, or "".
func (p *prediction) lookalike(missing string) string {
	entries, _ := rootfs.ReadDir(p.node, path.Dir(missing))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return suggest.Closest(path.Base(missing), slices.Values(names))
}

func (p *prediction) checkQuirks(f *file) {
	source := f.doc.Source()
	for _, quirk := range source.Quirks {
		if accepting, known := acceptedQuirks[quirk.Kind]; known && accepting.has(p.release) {
			continue
		}
		refusal := problem(codeSyntax, source.Position(quirk.Offset), "%s does not accept %s", p.name(), quirk.Kind).
			remedy("Write it in TOML 1.0, which every release reads.")
		if quirk.Kind == tree.ByteOrderMark {
			refusal = refusal.remedy("Save the file as UTF-8 without the mark.").fix(p.fixByteOrderMark(f.name))
		}
		p.refuseFile(refusal)
	}
}

// checkVersion applies the rules for one file's version, which is nil if it declares none.
func (p *prediction) checkVersion(declared *tree.Node) {
	version, _ := declared.Int()
	switch {
	case convertsEachFile.has(p.release) && (version < 0 || version > int64(p.layout)):
		p.refuseVersion(declared)
	case containerd2.has(p.release) && (version == 0 || version == 1) && p.isNewerThan(p.layout) && !p.unreadable:
		// The daemon crashes while converting this file to the earlier one's version.
		p.refuseVersion(p.version)
	case refusesNewerDropIn.has(p.release):
		for _, l := range p.layers {
			if first, _ := l.settings.Get("version").Int(); first != 0 {
				if version > first {
					p.refuseFile(problem(codeVersion, declared.Position(), "%s refuses a file whose version is above that of %s", p.name(), l.name).
						see(l.settings.Get("version")).remedy("Give all files one version."))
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
	if (tooNew || version < 0 && containerd2.has(p.release)) && !p.unreadable {
		p.refuseVersion(p.version)
	}
}

func (p *prediction) refuseVersion(declared *tree.Node) {
	p.refuseFile(problem(codeVersion, declared.Position(), "%s reads config versions 1 to %d, not %s", p.name(), p.layout, declared.Text).
		remedy("Migrate the file to version %d, or upgrade containerd.", p.layout))
}
