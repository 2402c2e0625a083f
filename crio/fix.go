package crio

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// deletion is the repair that removes a setting from a file.
func deletion(name string, path []string) engine.Step {
	return engine.Reshape(name, func(root *tree.Node) (*tree.Node, error) { return without(root, path), nil })
}

// completion is the repair that copies the members that a handler lacks from another.
func completion(to, from *entry, keys []string) engine.Step {
	repair := engine.Reshape(to.file.Name, func(root *tree.Node) (*tree.Node, error) {
		for _, key := range keys {
			place := spelling(root, handlerPath(to.name(), key))
			if value := from.get(key); value != nil && isBlank(root.Get(place...)) {
				root = tree.Put(root, place, value.Detached())
			}
		}
		return root, nil
	})
	return engine.Copying(repair, engine.Copy{Key: formatKey(from.path), From: from.position(), To: to.file.Name})
}

// move is the repair that takes a file to another folder.
func move(name, to string) engine.Step {
	return func(l *engine.Launch) (*engine.Result, error) {
		f, err := l.Open(name)
		if err != nil || f.Fault != nil {
			return nil, err
		}
		moved := engine.Write{Name: l.UnusedName(to), Content: f.Doc.Bytes()}
		moved.Mode = l.ModeLike(name, moved.Name)
		return &engine.Result{Writes: []engine.Write{moved, {Name: name}}}, nil
	}
}

// without removes a setting from a file's tree, in every spelling. The tables
// that only its own header or dotted key made go too, unless they are a handler.
func without(root *tree.Node, path []string) *tree.Node {
	for _, place := range spellings(root, path) {
		for len(place) > 1 && len(place) != len(inFile(handlerPath("", ""))) {
			parent := root.Get(place[:len(place)-1]...)
			if len(parent.Children) > 1 || parent.Entry != parent.Children[0].Entry {
				break
			}
			place = place[:len(place)-1]
		}
		root = root.Without(place...)
	}
	return root
}
