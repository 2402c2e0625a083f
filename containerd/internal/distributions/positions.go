package distributions

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Relocate implements [engine.Provisioner].
func (p provisioner) Relocate(upcoming fs.FS) func(*runtimeconfig.Position) {
	inputs, _ := rootfs.Glob(p.Node, p.distribution.Input+"/*")
	now, next := lineReader(p.Node), lineReader(upcoming)
	origins := p.origins()
	return func(at *runtimeconfig.Position) {
		if origin, isGiven := origins[tree.Position{File: at.File, Line: at.Line}]; isGiven {
			*at = runtimeconfig.Position(origin)
			return
		}
		predicted := next(at.File)
		if at.Line < 1 || at.Line > len(predicted.lines) {
			return
		}
		line := predicted.lines[at.Line-1]
		for _, file := range slices.Concat([]string{at.File, p.distribution.Input}, inputs) {
			// The line stands at the same number there, or is the only one of its text in both files.
			if lines := now(file).lines; at.Line <= len(lines) && lines[at.Line-1] == line {
				at.File = file
				return
			}
			if numbers := now(file).numbers[line]; len(numbers) == 1 && len(predicted.numbers[line]) == 1 {
				at.File, at.Line = file, numbers[0]
				return
			}
		}
		*at = runtimeconfig.Position{File: at.File}
	}
}

// origins maps each line of a generated file to the place in an input that gives its setting, if there is one.
func (p provisioner) origins() map[tree.Position]tree.Position {
	origins := map[tree.Position]tree.Position{}
	r, err := p.render(p.Node)
	if err != nil {
		return origins
	}
	// A table that is only part of a longer header stands nowhere.
	hasPlace := func(n *tree.Node) bool { return n != nil && (!n.Is(tree.Table) || n.Value != (tree.Span{})) }
	var match func(generated, given *tree.Node, key []string)
	match = func(generated, given *tree.Node, key []string) {
		there := key
		if r.IsMigrated {
			layout, _, _ := schema.LayoutOf(generated)
			there = unmigratedLayout.Follow(key, layout)
		}
		if result := generated.Get(there...); len(there) > 0 && hasPlace(result) && hasPlace(given) {
			at := result.Position()
			origins[tree.Position{File: at.File, Line: at.Line}] = given.Position()
		}
		for _, member := range given.Members() {
			match(generated, member, append(slices.Clip(key), member.Key))
		}
	}
	for _, file := range r.Files {
		for _, input := range r.Inputs {
			match(file.Root(), input.Root(), nil)
		}
	}
	return origins
}

// fileLines are a file's lines, and the numbers at which each text stands.
type fileLines struct {
	lines   []string
	numbers map[string][]int
}

// lineReader reads each file once.
func lineReader(node fs.FS) func(name string) fileLines {
	files := map[string]fileLines{}
	return func(name string) fileLines {
		if _, ok := files[name]; !ok {
			content, _ := rootfs.ReadFile(node, name)
			file := fileLines{strings.Split(string(content), "\n"), map[string][]int{}}
			for i, line := range file.lines {
				file.numbers[line] = append(file.numbers[line], i+1)
			}
			files[name] = file
		}
		return files[name]
	}
}
