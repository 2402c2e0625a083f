package project

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	gotypes "go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const releasesIntroduction = `# What differs between releases

The same files mean different things to different releases of a daemon. These are the rules by which the library
predicts that. [Support](support.md) says which releases were run, and which were only read in their source.

The library also knows which releases have each key, flag and default value. Those are too many to list here: a finding
names the release where one matters, and ` + "`doctor -upgrade-to RELEASE`" + ` shows what changes on one node.

This page is made from the releases.go files by ` + "`go test ./internal/project -update`" + `.
`

// TestReleaseRulesAreListed makes docs/releases.md from the declarations whose comment starts with "Rules for".
func TestReleaseRulesAreListed(t *testing.T) {
	quirks := readSource(t, "internal/tree/quirk.go")
	page := releasesIntroduction
	for _, subject := range []struct{ title, file string }{
		{"containerd", "containerd/internal/schema/releases.go"},
		{"Docker", "docker/releases.go"},
		{"CRI-O", "crio/releases.go"},
		{"Podman", "podman/releases.go"},
		{"Podman's libraries, which CRI-O shares", "internal/containerlibs/releases.go"},
		{"The CDI library", "cdi/releases.go"},
	} {
		tables := readSource(t, subject.file).ruleTables(quirks)
		require.NotEmpty(t, tables, subject.file)
		page += "\n## " + subject.title + "\n" + tables
	}
	page += readSource(t, "cdi/releases.go").libraryTable()
	testnode.Golden(t, testnode.Path(t, "docs/releases.md"), page)
}

func TestReleaseSetsAreWorkedOut(t *testing.T) {
	for code, want := range map[string]string{
		"release.Of(1, 6, 9)":       "From 1.6.9",
		"^since24_0_8":              "Before 24.0.8",
		"before(v(2, 0))":           "Before 2.0",
		"from(24, 3, 25, 1)":        "From 1.24.3 to before 1.25; from 1.25.1",
		"Releases{0, v(1, 7)}":      "Before 1.7",
		"Releases{v(1, 7), v(2,0)}": "From 1.7 to before 2.0",
		"every":                     "All",
	} {
		expression, err := parser.ParseExpr(code)
		require.NoError(t, err)
		assert.Equal(t, want, source{t: t}.releases(expression).String())
	}
}

// source is a file of Go, with the expression of each name that it declares.
type source struct {
	t      *testing.T
	file   *ast.File
	values map[string]ast.Expr
}

func readSource(t *testing.T, name string) source {
	file, err := parser.ParseFile(token.NewFileSet(), testnode.Path(t, name), nil, parser.ParseComments)
	require.NoError(t, err)
	s := source{t, file, map[string]ast.Expr{}}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			for i, value := range spec.Values {
				s.values[spec.Names[i].Name] = value
			}
		}
	}
	return s
}

func (s source) ruleTables(quirks source) (tables string) {
	for _, declaration := range s.file.Decls {
		block, ok := declaration.(*ast.GenDecl)
		if !ok || !strings.HasPrefix(block.Doc.Text(), "Rules for ") {
			continue
		}
		heading, rest, _ := strings.Cut(block.Doc.Text(), ".\n")
		tables += "\n### " + heading + "\n\n| Releases | What they do |\n|---|---|\n"
		for _, spec := range block.Specs {
			rule := spec.(*ast.ValueSpec)
			comment := rule.Doc.Text()
			if !block.Lparen.IsValid() {
				comment = rest
			}
			tables += s.rows(rule, squeeze(comment), quirks)
		}
	}
	return tables
}

// rows gives a rule one row, or for a map of syntax quirks, one for each set of releases.
func (s source) rows(rule *ast.ValueSpec, comment string, quirks source) (rows string) {
	name := rule.Names[0].Name
	behaviour, named := strings.CutPrefix(comment, name+" ")
	require.True(s.t, named, "%s needs a comment that starts with its name and says what those releases do", name)
	behaviour = capitalized(behaviour)
	if !strings.HasPrefix(gotypes.ExprString(rule.Values[0]), "map[") {
		return fmt.Sprintf("| %s | %s |\n", s.releases(rule.Values[0]), behaviour)
	}
	constructs := map[string][]string{}
	for _, element := range rule.Values[0].(*ast.CompositeLit).Elts {
		pair := element.(*ast.KeyValueExpr)
		construct, err := strconv.Unquote(gotypes.ExprString(quirks.values[pair.Key.(*ast.SelectorExpr).Sel.Name]))
		require.NoError(s.t, err)
		releases := s.releases(pair.Value).String()
		constructs[releases] = append(constructs[releases], construct)
	}
	for _, releases := range slices.Sorted(maps.Keys(constructs)) {
		rows += fmt.Sprintf("| %s | %s: %s. |\n", releases, strings.TrimSuffix(behaviour, "."), strings.Join(constructs[releases], "; "))
	}
	return rows
}

func (s source) libraryTable() string {
	table := "\n### Which library a daemon has\n\nA library reads each `cdiVersion` up to its own number.\n\n" +
		"| Daemon | Its release: the library from then on |\n|---|---|\n"
	for _, element := range s.values["builds"].(*ast.CompositeLit).Elts {
		pair := element.(*ast.KeyValueExpr)
		var steps []string
		for _, build := range pair.Value.(*ast.CompositeLit).Elts {
			numbers := s.releases(build)
			steps = append(steps, short(numbers[0])+": "+numbers[1].String())
		}
		daemon := strings.NewReplacer("Containerd", "containerd", "CRIO", "CRI-O").Replace(pair.Key.(*ast.SelectorExpr).Sel.Name)
		table += fmt.Sprintf("| %s | %s |\n", daemon, strings.Join(steps, "; "))
	}
	return table
}

// releaseSet holds the releases at which membership starts, stops, starts again, and so on.
type releaseSet []release.Number

// releases works out an expression in any of the notations that the releases.go files use.
func (s source) releases(expression ast.Expr) (set releaseSet) {
	switch e := expression.(type) {
	case *ast.BasicLit:
		require.Equal(s.t, "0", e.Value)
		return releaseSet{0}
	case *ast.Ident:
		return s.named(e.Name)
	case *ast.UnaryExpr:
		require.Equal(s.t, token.XOR, e.Op)
		return s.releases(e.X).inverse()
	case *ast.CallExpr:
		return s.call(e)
	case *ast.CompositeLit:
		for _, element := range e.Elts {
			set = append(set, s.releases(element)...)
		}
	}
	require.NotEmpty(s.t, set, "unknown notation: %s", gotypes.ExprString(expression))
	return set
}

func (s source) named(name string) releaseSet {
	if name == "every" {
		return releaseSet{0}
	}
	if digits, found := strings.CutPrefix(name, "since"); found {
		number, err := release.Parse(strings.ReplaceAll(digits, "_", "."))
		require.NoError(s.t, err)
		return releaseSet{number}
	}
	require.Contains(s.t, s.values, name)
	return s.releases(s.values[name])
}

func (s source) call(e *ast.CallExpr) (set releaseSet) {
	number := func(i int) int {
		n, err := strconv.Atoi(gotypes.ExprString(e.Args[i]))
		require.NoError(s.t, err)
		return n
	}
	switch gotypes.ExprString(e.Fun) {
	case "release.Of":
		return releaseSet{release.Of(number(0), number(1), number(2))}
	case "v":
		return releaseSet{release.Of(number(0), number(1), 0)}
	case "since":
		return s.releases(e.Args[0])
	case "before":
		return s.releases(e.Args[0]).inverse()
	case "from":
		// A backport lasts to the end of its series.
		for i := 0; i < len(e.Args); i += 2 {
			set = append(set, release.Of(1, number(i), number(i+1)), release.Of(1, number(i)+1, 0))
		}
		return set[:len(set)-1]
	}
	require.FailNow(s.t, "unknown notation", gotypes.ExprString(e))
	return nil
}

func (r releaseSet) inverse() releaseSet {
	if r[0] == 0 {
		return r[1:]
	}
	return append(releaseSet{0}, r...)
}

func (r releaseSet) String() string {
	if slices.Equal(r, releaseSet{0}) {
		return "All"
	}
	var spans []string
	for span := range slices.Chunk(r, 2) {
		var ends []string
		if span[0] != 0 {
			ends = append(ends, "from "+short(span[0]))
		}
		if len(span) == 2 {
			ends = append(ends, "before "+short(span[1]))
		}
		spans = append(spans, strings.Join(ends, " to "))
	}
	return capitalized(strings.Join(spans, "; "))
}

func short(n release.Number) string { return strings.TrimSuffix(n.String(), ".0") }

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
