package distro

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// errUnknownValue means that a template uses a value which only a running k3s has.
var errUnknownValue = errors.New("the template uses a value that is not in the node's files")

// templateData is the part of what k3s gives its template that the node's files tell.
type templateData struct {
	Program       string
	SystemdCgroup bool
	ExtraRuntimes map[string]extraRuntime
	NodeConfig    nodeData
}

type extraRuntime struct{ RuntimeType, BinaryName string }

type nodeData struct {
	DefaultRuntime string
	Containerd     nodeDataPaths
}

type nodeDataPaths struct{ Template, Registry string }

// otherFields are the rest of templateData.
var otherFields = strings.Fields(`DisableCgroup IsRunningInUserNS EnableUnprivileged NoDefaultEndpoint
	NonrootDevices PrivateRegistryConfig`)

var (
	// templateError splits an error of text/template into its line and its cause.
	templateError = regexp.MustCompile(`(?s)^template: [^:]*:(\d+)(?::\d+)?: (?:executing "[^"]*" )?(.*)`)
	missingField  = regexp.MustCompile(`can't evaluate field (\w+) in type distro\.(\w+)`)
)

// parse reads a template as k3s does, with stock for its base.
func (t *k3sTemplate) parse(text, stock string) (*template.Template, error) {
	parsed, err := template.New("k3s").Funcs(template.FuncMap{
		"deschemify":   func(address string) string { return address },
		"filepathjoin": path.Join,
		"toJson": func(value any) (string, error) {
			text, err := json.Marshal(value)
			return string(text), err
		},
	}).Parse(text)
	if err == nil {
		_, err = parsed.New("base").Parse(actionStart + strconv.Quote(stock) + "}}")
	}
	return parsed, t.placeTemplateError(err)
}

func (t *k3sTemplate) placeTemplateError(err error) error {
	if err == nil {
		return nil
	}
	field := missingField.FindStringSubmatch(err.Error())
	if field != nil && (strings.HasPrefix(field[2], "nodeData") || slices.Contains(otherFields, field[1])) {
		return errUnknownValue
	}
	at, cause := tree.Position{File: t.name}, err.Error()
	if parts := templateError.FindStringSubmatch(cause); parts != nil {
		at.Line, _ = strconv.Atoi(parts[1])
		cause = missingField.ReplaceAllString(parts[2], "there is no field $1")
	}
	return at.Errorf("the template does not render: %s", cause)
}

// execute renders a template. Its errors are placed in the template's file.
func (t *k3sTemplate) execute(text, stock string) (*document.Document, error) {
	parsed, err := t.parse(text, stock)
	if err != nil {
		return nil, err
	}
	data := templateData{strings.ToLower(t.Name), t.usesSystemd(), map[string]extraRuntime{},
		nodeData{t.defaultRuntime(), nodeDataPaths{t.Input, t.Input + "/certs.d"}}}
	for name, program := range t.found {
		data.ExtraRuntimes[name] = extraRuntime{detectable[name].shim, program}
	}
	var rendered boundedText
	if err := parsed.Execute(&rendered, data); err != nil {
		return nil, t.placeTemplateError(err)
	}
	return t.parseRendering(rendered.String())
}

// boundedText refuses to grow beyond any file that we would read.
type boundedText struct{ strings.Builder }

func (b *boundedText) Write(more []byte) (int, error) {
	if b.Len() > tree.MaxSize {
		return 0, errors.New("it yields too much text")
	}
	return b.Builder.Write(more)
}

// parseRendering places a fault at the template's line that brings it about.
func (t *k3sTemplate) parseRendering(text string) (*document.Document, error) {
	doc, err := document.ParseLenient(t.ConfigPath, []byte(text), tree.TOML)
	syntax, isInText := errs.As[*tree.Error](err)
	if !isInText {
		return doc, err
	}
	cause := syntax.Cause
	if name := runtimeAt(t.last.Root(), headerIn(lineAt(text, syntax.Line))); t.found[name] != "" {
		cause = fmt.Sprintf("%s finds %s and declares the runtime %q itself, so %s", t.Name, t.found[name], name, cause)
	}
	return nil, sameLine(text, syntax.Line, t.name, t.text).Errorf("once it is rendered, %s", cause)
}

// lineAt returns a line of text without the space around it, or "".
func lineAt(text string, number int) string {
	if lines := strings.Split(text, "\n"); 0 < number && number <= len(lines) {
		return strings.TrimSpace(lines[number-1])
	}
	return ""
}

// sameLine returns the last place at which a file has a line of other text, or else the file alone.
func sameLine(text string, number int, file, content string) tree.Position {
	at, wanted := tree.Position{File: file}, lineAt(text, number)
	for i, line := range strings.Split(content, "\n") {
		if wanted != "" && strings.TrimSpace(line) == wanted {
			at.Line = i + 1
		}
	}
	return at
}
