package project

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// files returns the text of the repository's files whose names end in suffix.
func files(t *testing.T, suffix string) map[string]string {
	repository, found := os.DirFS(testnode.Path(t, ".")), map[string]string{}
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, suffix) {
			return err
		}
		content, err := fs.ReadFile(repository, name)
		found[name] = string(content)
		return err
	}))
	require.NotEmpty(t, found)
	return found
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

const findingsIntroduction = `# Finding codes

A code keeps its meaning in every release; the wording of a message may change. The severity
given is the usual one. The kind, which the method Code.Kind returns, is the same for the
same fault of any daemon.

| Severity | Meaning |
|---|---|
| error | The daemon, its CRI service or the containers concerned fail |
| warning | Something does not do what its author meant, or cannot be known |
| info | No action is needed. A healthy node has no other findings |

This page is made from the constants in the source by ` + "`go test ./internal/project -update`" + `.
`

// TestFindingCodesAreListed makes docs/findings.md from the constants of type Code.
func TestFindingCodesAreListed(t *testing.T) {
	meanings := map[string]string{}
	for name, text := range files(t, ".go") {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		assert.NotRegexp(t, `\bCode: +"|\bCode\("`, text, "%s: a code must be a constant", name)
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && isCode(spec) {
				code, err := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				require.NoError(t, err)
				assert.NotContains(t, meanings, code)
				meanings[code] = squeeze(spec.Doc.Text())
			}
		}
	}
	page, topic := findingsIntroduction, ""
	for _, code := range slices.Sorted(maps.Keys(meanings)) {
		if prefix, _, _ := strings.Cut(code, "."); prefix != topic {
			topic = prefix
			page += "\n## " + topic + "\n\n| Code | Kind | Severity | Meaning |\n|---|---|---|---|\n"
		}
		severity, meaning, _ := strings.Cut(meanings[code], ". ")
		assert.Regexp(t, `^(Error|Warning|Info)\b`, severity, "the comment on %s starts with its severity", code)
		kind := runtimeconfig.Code(code).Kind()
		assert.NotEmpty(t, kind, "%s has no kind", code)
		page += fmt.Sprintf("| `%s` | %s | %s | %s |\n", code, kind, strings.ToLower(severity), strings.ReplaceAll(meaning, "|", `\|`))
	}
	testnode.Golden(t, testnode.Path(t, "docs/findings.md"), page)
}

func isCode(spec *ast.ValueSpec) bool {
	name := spec.Type
	if qualified, ok := name.(*ast.SelectorExpr); ok {
		name = qualified.Sel
	}
	ident, ok := name.(*ast.Ident)
	return ok && ident.Name == "Code" && len(spec.Values) == 1
}

// blocks returns a page's code blocks in one language.
func blocks(page, language string) (found []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, block[1])
	}
	return found
}

// TestCodeInTheManualIsCompiled finds each block of Go in a file of examples, or among the recipes that the
// conformance tests run. A block of diff has to be the output of one. The tests in examples/ run the rest.
func TestCodeInTheManualIsCompiled(t *testing.T) {
	compiled, printed := files(t, "/recipes.go")["internal/conformance/importers/recipes.go"], ""
	for _, text := range files(t, "_test.go") {
		if strings.Contains(text, "\nfunc Example") {
			compiled += text
			printed += strings.ReplaceAll(text, "\n\t// ", "\n")
		}
	}
	compiled = squeeze(compiled)
	pages := files(t, ".md")
	require.NotEmpty(t, blocks(pages["README.md"], "go"))
	require.NotEmpty(t, blocks(pages["README.md"], "diff"))
	for name, page := range pages {
		for _, block := range blocks(page, "go") {
			isProgram := strings.HasPrefix(block, "package main")
			assert.True(t, isProgram || strings.Contains(compiled, squeeze(block)), "%s has code that no example has:\n%s", name, block)
		}
		for _, block := range blocks(page, "diff") {
			assert.True(t, strings.Contains(printed, "Output:\n"+block+"}"), "%s has a diff that no example prints:\n%s", name, block)
		}
	}
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) (found []string) {
	page = regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "")
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		found = append(found, strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func TestLinksLeadToFilesAndHeadings(t *testing.T) {
	pages := files(t, ".md")
	for name, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target, anchor := name, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			_, err := os.Stat(testnode.Path(t, target))
			assert.NoError(t, err, name)
			if anchor != "" {
				assert.Contains(t, anchors(pages[target]), anchor, "%s links to %s", name, target)
			}
		}
		if strings.HasPrefix(name, "docs/") {
			assert.True(t, strings.Contains(pages["README.md"], "]("+name+")"), "the README does not list %s", name)
		}
	}
}

func TestCommentsNamePagesThatExist(t *testing.T) {
	for _, suffix := range []string{".go", ".service", ".yaml"} {
		for name, text := range files(t, suffix) {
			for _, page := range regexp.MustCompile(`\bdocs/[\w-]+\.md`).FindAllString(text, -1) {
				assert.FileExists(t, testnode.Path(t, page), name)
			}
		}
	}
}

// TestTheManualNamesCodesThatExist reads the words that have the form of a finding's code, such as `plan.kept`.
func TestTheManualNamesCodesThatExist(t *testing.T) {
	pages := files(t, ".md")
	code := regexp.MustCompile("`(plan\\.[a-z-]+|(cdi|containerd|containers|crio|docker|host|live|neuron|nvidia|podman)\\.[a-z]+-[a-z-]+)`")
	for name, text := range pages {
		for _, word := range code.FindAllString(text, -1) {
			assert.True(t, strings.Contains(pages["docs/findings.md"], "| "+word+" |"), "%s names %s", name, word)
		}
	}
}
