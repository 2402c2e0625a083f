package distro

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// A template that copies the whole base uses values that only a running k3s has, and so cannot be
// executed. The last rendering then stands for its actions, and the text outside them counts as it is.

// estimate predicts t.base and t.next from the last rendering, which has none of our blocks.
func (t *k3sTemplate) estimate(last *document.Document, stock string) error {
	// Two declarations of one table are as fatal here as anywhere.
	certain, provided := withoutActions(unconditional(t.foreign)), ""
	if t.extendsBase() {
		provided = stock
		certain = withoutActions(unconditional(baseAction.Split(t.foreign, 2)[1]))
	} else if t.uses(".ExtraRuntimes") {
		provided = t.foundText(tree.NewTable(last.Root().Get("version")))
	}
	var headers string
	for _, s := range sectionsOf(certain)[1:] {
		headers += endLine(strings.SplitAfter(s.text, "\n")[0])
	}
	if _, err := t.parseRendering(provided + headers); err != nil {
		return err
	}

	root := keeping(last.Root(), nil, func(key []string) bool {
		name := runtimeAt(last.Root(), key)
		isProvided := rootOf(provided).Get(key...) != nil && (name == "" || t.isStock(key))
		isNamed := strings.Contains(t.foreign, cmp.Or(name, key[len(key)-1]))
		return isProvided || isNamed || slices.Contains(key, "registry")
	})
	for key, value := range rootOf(certain).Leaves() {
		isInUnknownTable := t.extendsBase() && len(key) == 1
		if !isInUnknownTable {
			root = tree.Put(root, key, value.Detached())
		}
	}
	base, err := last.Become(root)
	if err == nil && t.uses(".ExtraRuntimes") {
		base, err = t.followedBy(base, t.foundText(root))
	}
	if err == nil && t.takesDefaultOption() {
		base, err = withDefault(base, t.defaultRuntime())
	}
	if err != nil {
		return err
	}
	var added strings.Builder
	for _, b := range t.blocks {
		if appendable(base, b.toml()) {
			added.WriteString(b.toml())
		}
	}
	t.base = base
	t.next, err = t.followedBy(base, added.String())
	return err
}

func (t *k3sTemplate) followedBy(doc *document.Document, text string) (*document.Document, error) {
	return t.parseRendering(endLine(doc.Source().Text) + text)
}

var controlAction = regexp.MustCompile(`\{\{-?\s*(if|with|range|define|block|end)\b`)

// unconditional returns the lines of a template that are rendered whatever its values, and in a table that is.
func unconditional(text string) string {
	var kept strings.Builder
	depth, isTableCertain := 0, true
	for line := range strings.Lines(text) {
		controls := controlAction.FindAllStringSubmatch(line, -1)
		isCertain := depth == 0 && controls == nil
		if strings.HasPrefix(strings.TrimSpace(anyAction.ReplaceAllString(line, "")), "[") {
			isTableCertain = isCertain && !strings.Contains(line, actionStart)
		}
		if isCertain && isTableCertain {
			kept.WriteString(line)
		}
		for _, control := range controls {
			if control[1] == "end" {
				depth--
			} else {
				depth++
			}
		}
	}
	return kept.String()
}

// withoutActions empties each line that has an action, so that the others keep their numbers.
func withoutActions(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.Contains(line, actionStart) {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}
