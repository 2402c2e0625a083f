package containerd

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// relocate moves positions in the files that a distribution has yet to write to
// where a person can see that text now.
func (d Daemon) relocate(effective *runtimeconfig.Effective, node, upcoming fs.FS) {
	l, err := d.launch(node)
	if err != nil || !l.isDistributed() {
		return
	}
	inputs, _ := rootfs.Glob(node, l.distribution.Input+"/*")
	now, next := lineReader(node), lineReader(upcoming)
	move := func(at *runtimeconfig.Position) {
		predicted := next(at.File)
		if at.Line < 1 || at.Line > len(predicted.lines) {
			return
		}
		line := predicted.lines[at.Line-1]
		for _, file := range slices.Concat([]string{at.File, l.distribution.Input}, inputs) {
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
	for name, runtime := range effective.Runtimes {
		move(&runtime.Position)
		effective.Runtimes[name] = runtime
	}
	for i, setting := range effective.Settings {
		move(&effective.Settings[i].Origin.Position)
		for j := range setting.Shadows {
			move(&setting.Shadows[j].Origin.Position)
		}
	}
	for i, f := range effective.Findings {
		move(&effective.Findings[i].Position)
		for j := range f.Related {
			move(&f.Related[j])
		}
	}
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
