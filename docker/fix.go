package docker

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// repair returns a file's corrected content. It leaves alone a file that an
// earlier repair has already changed at the same place.
type repair func(*document.Document) ([]byte, error)

// fix returns the edit of the node that a note offers, or nil.
func (l *launch) fix(n note) runtimeconfig.Edit {
	if l.node == nil {
		return nil
	}
	if n.fix == nil {
		return n.edit
	}
	return func(draft *runtimeconfig.Draft) error {
		draft.Guard(l.daemon)
		src, err := l.read(draft)
		if err != nil {
			return err
		}
		doc, err := l.parse(src)
		if err != nil {
			return err
		}
		if src, err = n.fix(doc); err != nil {
			return err
		}
		return draft.Write(l.path, src, runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart})
	}
}

// syntaxRepairs are those that lose nothing that somebody wrote.
var syntaxRepairs = map[tree.QuirkKind]repair{
	tree.NoValue: fillEmpty, tree.ByteOrderMark: plainUTF8, tree.UTF16: plainUTF8, tree.TrailingComma: dropTrailingCommas,
}

func plainUTF8(doc *document.Document) ([]byte, error) { return []byte(doc.Source().Text), nil }

// retext returns a document's new text as UTF-8, with the byte-order mark that it had.
func retext(doc *document.Document, text string) []byte {
	if doc.Source().Has(tree.ByteOrderMark) {
		text = "\ufeff" + text
	}
	return []byte(text)
}

func fillEmpty(doc *document.Document) ([]byte, error) {
	if strings.TrimSpace(doc.Source().Text) == "" {
		return []byte(emptyObject), nil
	}
	return doc.Bytes(), nil
}

func dropTrailingCommas(doc *document.Document) ([]byte, error) {
	text := []byte(doc.Source().Text)
	const dropped = 0 // no JSON text has this byte
	var mark func(n *tree.Node)
	mark = func(n *tree.Node) {
		for ; n != nil; n = n.Shadowed {
			for _, child := range n.Children {
				mark(child)
			}
			if len(n.Children) == 0 {
				continue
			}
			last := n.Children[len(n.Children)-1].Value.End
			if gap := bytes.TrimLeft(text[last:n.Value.End], " \t\r\n"); gap[0] == ',' {
				gap[0] = dropped
			}
		}
	}
	mark(doc.Root())
	return retext(doc, string(bytes.ReplaceAll(text, []byte{dropped}, nil))), nil
}

// replacing puts what change returns in the place of the value at path. Nil removes it.
func replacing(path []string, change func(*tree.Node) *tree.Node) repair {
	return func(doc *document.Document) ([]byte, error) {
		n := doc.Root().Get(path...)
		if n == nil {
			return doc.Bytes(), nil
		}
		want, err := doc.Root().With(path, change(n))
		if err == nil {
			doc, err = doc.Become(want)
		}
		if err != nil {
			return nil, err
		}
		return doc.Bytes(), nil
	}
}

func removal(path ...string) repair {
	return replacing(path, func(*tree.Node) *tree.Node { return nil })
}

// conversion repairs a scalar that has only too many or too few quotes.
func conversion(path []string, n *tree.Node, s *shape) repair {
	if n.Kind >= tree.Array || s.kind >= tree.Array {
		return nil
	}
	converted := shapedValue(s, n.Text)
	if converted == nil || converted.Text != n.Text || n.Kind == tree.Null {
		return nil
	}
	return replacing(path, func(present *tree.Node) *tree.Node {
		if tree.Equal(present, n) {
			return converted
		}
		return present
	})
}

// rename gives the key at path another name, where it stands.
func rename(name string, path ...string) repair {
	return func(doc *document.Document) ([]byte, error) {
		n, text := doc.Root().Get(path...), doc.Source().Text
		if n == nil || doc.Root().Get(path[:len(path)-1]...).Get(name) != nil {
			return doc.Bytes(), nil
		}
		return retext(doc, text[:n.Name.Start]+tree.Quote(name)+text[n.Name.End:]), nil
	}
}

// renaming is rename for an option's key, or nil if dockerd would refuse the result.
func (p *prediction) renaming(parent, n *tree.Node, key string) repair {
	o, path := options.byKey[key], keyPath(parent, n)
	if o == nil || n.Shadowed != nil || !slices.Equal(append(path[:len(path)-1:len(path)-1], key), o.path()) {
		return nil
	}
	var trial notebook
	trial.checkType(o.path(), n, o.shape, every)
	if trial.exiting != 0 || !p.possible.meets(accepting(key)|o.decoded()) || p.declared.Get(o.path()...) != nil || key != "runtimes" && p.flags.value(o) != nil {
		return nil
	}
	return rename(key, path...)
}

// respelling is renaming where the key has the letters of the one meant, but for
// a plural's "s". Any other near miss, such as "ipv4", may mean something else.
func (p *prediction) respelling(parent, n *tree.Node, meant string) repair {
	letters := func(key string) []byte {
		key = strings.NewReplacer("-", "", "_", "").Replace(strings.TrimSuffix(strings.ToLower(key), "s"))
		return slices.Sorted(slices.Values([]byte(key)))
	}
	if meant == "" || !bytes.Equal(letters(n.Key), letters(meant)) {
		return nil
	}
	return p.renaming(parent, n, meant)
}
