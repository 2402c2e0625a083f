package engine

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// The contract suite tries the engine on the real daemons. The tests here reach the rules
// that those seldom meet, with a toy daemon whose settings are just its one JSON file.

const toyFile = "/toy.json"

var toyDriver = &Driver{
	Title: "toy", Format: tree.JSON,
	Predict: func(l *Launch) ([]Prediction, error) {
		p, err := (&toy{}).Again(l)
		return []Prediction{p}, err
	},
}

type toy struct {
	Verdict
	root *tree.Node
	// isLenient makes every change inert.
	isLenient bool
}

func (*toy) Again(l *Launch) (Prediction, error) {
	f, err := l.Open(toyFile)
	if err != nil {
		return nil, err
	}
	return &toy{Verdict: l.NewVerdict("toy", []string{"runtimes"}, nil), root: f.Doc.Root()}, nil
}

func (p *toy) Settings() *tree.Node                          { return p.root }
func (p *toy) Value(key []string) *tree.Node                 { return p.root.Get(key...) }
func (p *toy) Setting(key []string) Setting                  { return Setting{Value: p.Value(key)} }
func (p *toy) IsInert(tree.Change) bool                      { return p.isLenient }
func (*toy) Files() []*File                                  { return nil }
func (*toy) IsBuiltIn(string) bool                           { return false }
func (*toy) Describe() (*runtimeconfig.Effective, []Finding) { return &runtimeconfig.Effective{}, nil }

func launchOn(t *testing.T, node fs.FS) *Launch {
	t.Helper()
	l, err := Daemon{Driver: toyDriver}.Launch(node)
	require.NoError(t, err)
	l.MainFile, l.Command = toyFile, service.Given(nil)
	return l
}

func parse(t *testing.T, text string) *tree.Node {
	t.Helper()
	doc, err := document.Parse(toyFile, []byte(text), tree.JSON)
	require.NoError(t, err)
	return doc.Root()
}

func loading(t *testing.T, text string) *toy {
	t.Helper()
	return &toy{Verdict: Verdict{Outcome: runtimeconfig.Runs, RuntimesKey: []string{"runtimes"}}, root: parse(t, text)}
}

func failing(outcome runtimeconfig.Outcome, faults ...string) *toy {
	p := &toy{Verdict: Verdict{Title: "toy", Outcome: outcome}}
	for _, fault := range faults {
		p.Faults = append(p.Faults, Problem("", tree.Position{}, "%s", fault))
	}
	return p
}

// rewriting returns a file of the launch with another text.
func rewriting(t *testing.T, l *Launch, name, text string) *File {
	t.Helper()
	f, err := l.Create(name, text)
	require.NoError(t, err)
	return f
}

func (*toy) HasCDI() bool { return false }

func (p *toy) Model() (*tree.Node, error) { return p.Settings(), nil }
