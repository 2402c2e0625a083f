package loading

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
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
func (p *Prediction) load() error {
	queue := []importRequest{{name: p.MainFile}}
	seen := map[string]bool{p.MainFile: true}
	expanded := map[string]bool{}
	byPath := map[string]*engine.File{}
	for ; len(queue) > 0; queue = queue[1:] {
		f, err := p.Open(queue[0].name)
		if rootfs.IsUnseen(err) && queue[0].entry != nil {
			target, _ := rootfs.Resolve(p.Node, queue[0].name)
			p.SkipImport(&p.Verdict, target, queue[0].entry)
			continue
		}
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
		settings := p.decode(root, schema.FileKeys, nil)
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
					seen[name] = true
					queue = append(queue, importRequest{name, entry})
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

// importPattern returns an entry of imports as an absolute name or pattern.
func (p *Prediction) importPattern(importer string, entry *tree.Node) string {
	if path.IsAbs(entry.Text) || (isGlob(entry.Text) && p.Follows(schema.GlobsFromWorkingDirectory)) {
		return p.Absolute(entry.Text)
	}
	return path.Join(path.Dir(importer), entry.Text)
}

// isGlob reports whether containerd takes an import for a pattern. "?" and "[" alone do not make one.
func isGlob(entry string) bool { return strings.Contains(entry, "*") }

func (p *Prediction) expand(pattern string, entry *tree.Node) []string {
	if !isGlob(pattern) {
		return []string{pattern}
	}
	if rootfs.HidesMatches(p.Node, pattern) {
		p.SkipImport(&p.Verdict, pattern, entry)
	}
	names, err := rootfs.Glob(p.withNewDropIn(), pattern)
	if err != nil {
		p.Exit(problem(codeBadImport, entry, "the import %q is not a valid pattern", entry.Text).
			Do("Close or escape its brackets."))
	}
	return names
}

// checkFile records why the daemon would refuse a file. The entry is nil for the main file.
func (p *Prediction) checkFile(f *engine.File, entry *tree.Node) {
	unread, isUnread := errs.As[*fs.PathError](f.Fault)
	flag, isNamed := p.Command.Flag(configFlag...)
	switch {
	case f.Fault == nil:
		p.CheckQuirks(&p.Verdict, f, func(quirk tree.QuirkKind) bool {
			accepting, known := schema.AcceptedQuirks[quirk]
			return known && p.Follows(accepting)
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

func (p *Prediction) failImport(unread *fs.PathError, entry *tree.Node) {
	f := problem(codeBadImport, entry, "the import %s cannot be read: %v", unread.Path, unread.Err)
	meant := p.lookalike(unread.Path)
	switch {
	case isGlob(entry.Text) || !rootfs.IsMissing(unread):
		f = f.Do(`Make the import match regular files only, as "conf.d/*.toml" does.`)
	case strings.ContainsAny(entry.Text, "?["):
		f = f.Do(`Use "*": an import without one is a file's name, not a pattern.`)
	case meant != "":
		f = f.Do("Correct the name, if %s is meant. Otherwise remove the import.", meant)
	case p.MayReturn(unread.Path):
		f = f.Do("Provide the file. If it is gone for good, remove the import.")
	default:
		f = f.Do("Remove the import until the file exists.").Fixed(p.Replace(entry, nil))
	}
	p.Exit(f)
}

// lookalike returns the file beside a missing one whose name resembles it, or "".
func (p *Prediction) lookalike(missing string) string {
	entries, _ := rootfs.ReadDir(p.Node, path.Dir(missing))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return suggest.Closest(path.Base(missing), slices.Values(names))
}

// checkVersion applies the rules for one file's version, which is nil if it declares none.
func (p *Prediction) checkVersion(declared *tree.Node) {
	version := integer(declared)
	// containerd 2 converts a file of version 1, or of none, to the version so far.
	isRaised := p.Follows(schema.Containerd2) && (version == 0 || version == 1)
	switch {
	case p.Follows(schema.ConvertsEachFile) && (version < 0 || version > int64(p.Layout)):
		p.refuseVersion(declared)
	case isRaised && p.isNewerThan(p.Layout) && !p.Unreadable:
		// The daemon crashes, since it has no conversion to that version.
		p.refuseVersion(p.version)
	case p.Follows(schema.RefusesNewerDropIn):
		first := slices.IndexFunc(p.layers, func(l layer) bool { return integer(l.version()) != 0 })
		if first >= 0 && version > integer(p.layers[first].version()) {
			p.RefuseFile(problem(codeVersion, declared,
				"%s refuses a file whose version is above that of %s", p.Title, p.layers[first].Name).
				See(p.layers[first].version()).Do("Give all files one version."))
		}
	}
	keepsEarlier := version == 0 || (isRaised && integer(p.version) >= 0)
	if !keepsEarlier {
		p.version = declared
	}
}

// checkFinalVersion applies the rules for the version that governs all files.
func (p *Prediction) checkFinalVersion() {
	tooNew := p.isNewerThan(p.Layout) && p.Follows(schema.RefusesNewerVersion)
	negative := integer(p.version) < 0 && p.Follows(schema.Containerd2)
	if (tooNew || negative) && !p.Unreadable {
		p.refuseVersion(p.version)
	}
}

func (p *Prediction) refuseVersion(declared *tree.Node) {
	p.RefuseFile(problem(codeVersion, declared,
		"%s reads config versions 1 to %d, not %s", p.Title, p.Layout, declared.Text).
		Do("Migrate the file to version %d, or upgrade containerd.", p.Layout))
}
