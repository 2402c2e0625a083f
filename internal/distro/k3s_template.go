package distro

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	// The templates for config versions 2 and 3.
	template2 = "config.toml.tmpl"
	template3 = "config-v3.toml.tmpl"

	baseLine = `{{ template "base" . }}`
)

var (
	anyAction  = regexp.MustCompile(`\{\{.*?\}\}`)
	baseAction = regexp.MustCompile(`\{\{-?\s*template\s+"base"\s+[.$]\s*-?\}\}`)
)

// k3sTemplate is k3s's way: a Go template that may include a built-in base.
type k3sTemplate struct {
	*Distribution
	Start

	// name and text are those of the template file, which may not exist yet.
	name, text string
	// foreign is the text without our blocks.
	foreign string
	blocks  []block
	// lastBlocks are those that left a trace in the last rendering.
	lastBlocks []block
	// last is the last rendering, without those and the template's other tables.
	last *document.Document
	// found are the programs of the runtimes that k3s will declare by itself, by name.
	found map[string]string
	// base is the next rendering without our blocks, and next the whole of it.
	base, next *document.Document
}

func (d *Distribution) renderTemplate(s Start) (*Rendering, error) {
	t := &k3sTemplate{Distribution: d, Start: s}
	content, readErr := d.readGenerated(s.Node)
	lastText, lastBlocks := cutBlocks(string(content))
	t.lastBlocks = lastBlocks
	version := versionOf(sectionsOf(lastText)[0].root)
	if err := cmp.Or(d.Options.Err, t.choose(version)); err != nil {
		return nil, err
	}
	t.last = t.lastBase(lastText)
	t.found = t.detect()
	faults := slices.Concat(t.checkDefault(), d.checkRegistries(s.Node))

	r, err := t.render(lastText, readErr)
	if syntax, ok := errs.As[*tree.Error](err); ok && syntax.File == t.name {
		return &Rendering{Faults: append(faults, d.unparsable(syntax))}, nil
	}
	if err != nil && faults != nil {
		return &Rendering{Faults: faults}, nil
	}
	if err == nil {
		r.Faults = faults
	}
	return r, err
}

// render predicts the next file from the last, which has none of our blocks, or else could not be read.
func (t *k3sTemplate) render(lastText string, readErr error) (*Rendering, error) {
	if !strings.Contains(t.text, actionStart) {
		return t.readSource(t.Start, t.name, map[string]string{actionStart: actionStart})
	}
	if strings.HasPrefix(t.text, "\ufeff") && t.leastContainerd() >= containerd2 {
		return nil, tree.Position{File: t.name, Line: 1}.Errorf("it starts with %s, which containerd 2 refuses", tree.ByteOrderMark)
	}
	if unknown := cmp.Or(readErr, t.checkBaseIsKnown()); unknown != nil {
		return nil, cmp.Or(t.faultWithAnyBase(), unknown)
	}
	stock, err := t.stock()
	if err != nil {
		return nil, err
	}
	if t.next, err = t.execute(t.text, stock); err == nil {
		t.base, err = t.execute(t.foreign, stock)
	}
	previous := t.last
	if errors.Is(err, errUnknownValue) {
		previous = joinSections(t.ConfigPath, sectionsOf(lastText))
		err = t.estimate(previous, stock)
	}
	if err != nil {
		return nil, err
	}
	t.next = asOnDisk(t.Node, t.next)
	r := &Rendering{Files: filesOf(t.next), Carry: t.carry}
	r.Losses = t.lossesOf(previous.Root(), withImports(t.Node, t.next.Root()), runtimeSetting(previous.Root(), defaultKey))
	t.placeOnDisk(r.Losses, previous)
	if literal, err := document.ParseLenient(t.name, []byte(withoutActions(t.text)), tree.TOML); err == nil {
		r.Inputs = append(r.Inputs, literal)
	}
	return r, nil
}

// checkBaseIsKnown fails unless the last rendering shows the base that the template includes.
func (t *k3sTemplate) checkBaseIsKnown() error {
	switch version := versionOf(t.last.Root()); {
	case !t.extendsBase():
	case version < 2:
		return errors.New("its last rendering has no version, and so is not that of a base template that is known")
	case min(version, 3) != t.version():
		return fmt.Errorf("it has not rendered %s yet", t.name)
	}
	return nil
}

// version returns the config version of the template's base.
func (t *k3sTemplate) version() int64 {
	if path.Base(t.name) == template3 {
		return 3
	}
	return 2
}

// faultWithAnyBase executes the template on the tables that every base has.
func (t *k3sTemplate) faultWithAnyBase() error {
	root := tree.NewTable(tree.NewInt(t.version()).Named("version"))
	runc := tree.FormatPath(runtimeSetting(root, "runtimes", "runc"))
	least := fmt.Sprintf("version = %d\n[%s]\n[%[2]s.options]\n%s", t.version(), runc, t.foundText(root))
	if _, err := t.execute(t.text, least); !errors.Is(err, errUnknownValue) {
		return err
	}
	return nil
}

// placeOnDisk moves problems from a part of the last rendering to the same line in the whole of it.
func (t *k3sTemplate) placeOnDisk(problems []Problem, part *document.Document) {
	whole, _ := t.readGenerated(t.Node)
	for i, p := range problems {
		problems[i].At = sameLine(part.Source().Text, p.At.Line, t.ConfigPath, string(whole))
	}
}

// choose finds the template that k3s takes, or the one that keeps the config version.
func (t *k3sTemplate) choose(version int64) error {
	names := []string{template2}
	if version >= 3 || t.Containerd >= containerd2 {
		names = []string{template3, template2}
	}
	// Without a template, k3s renders the base alone.
	t.text = baseLine + "\n"
	t.name = path.Join(t.Input, template2)
	if version >= 3 {
		t.name = path.Join(t.Input, template3)
	}
	for _, name := range names {
		name = path.Join(t.Input, name)
		content, err := rootfs.ReadFile(t.Node, name)
		if rootfs.IsMissing(err) {
			continue
		}
		if err != nil {
			return err
		}
		t.name = name
		t.text = string(content)
		break
	}
	t.foreign, t.blocks = cutBlocks(t.text)
	return nil
}

func (t *k3sTemplate) extendsBase() bool { return baseAction.MatchString(t.foreign) }

// uses reports whether the template renders a field of k3s's data.
func (t *k3sTemplate) uses(field string) bool {
	return t.extendsBase() || strings.Contains(t.foreign, field)
}

// takesDefaultOption reports whether k3s's own option decides the default runtime.
func (t *k3sTemplate) takesDefaultOption() bool {
	overridden := t.extendsBase() && strings.Contains(t.foreign, defaultKey)
	return t.uses(".DefaultRuntime") && !overridden
}

// declares reports whether other people's text has the table's header, even
// under a condition that did not hold last time.
func (t *k3sTemplate) declares(table []string) bool {
	for line := range strings.Lines(anyAction.ReplaceAllString(t.foreign, "")) {
		doc, err := document.Parse("", []byte(line), tree.TOML)
		if err != nil {
			continue
		}
		found := doc.Root().Get(table...)
		if !found.Is(tree.Table) {
			continue
		}
		// The header of a table below it declares a runtime, but no other table.
		if len(found.Children) == 0 || tree.HasSuffix(table[:len(table)-1], []string{"runtimes"}) {
			return true
		}
	}
	return false
}
