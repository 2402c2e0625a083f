// Edit reads and changes TOML, JSON and YAML files without disturbing the rest
// of their text. It prints its result and never writes a file.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var errUsage = errors.New(`usage:
  edit get FILE [PATH]          print a value as JSON
  edit set FILE PATH JSON       set a value; a missing file counts as empty
  edit delete FILE PATH
  edit diff A B                 list the differences in meaning
  edit merge BASE OVERLAY
  edit merge3 BASE OURS THEIRS  exit with 1 on a conflict, where OURS stands
  edit migrate FILE VERSION     move a containerd file to config version 2, 3 or 4
A file's extension gives its format. PATH is a TOML dotted key: a."b.c".0`)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		if errors.Is(err, errUsage) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

type document = runtimeconfig.Document

// A command takes files, then other arguments, of which the last may be optional.
type command struct {
	files, args, optional int
	run                   func(docs []*document, args []string) (*document, error)
}

var commands = map[string]command{
	"get":     {files: 1, args: 1, optional: 1, run: get},
	"set":     {files: 1, args: 2, run: set},
	"delete":  {files: 1, args: 1, run: remove},
	"diff":    {files: 2, run: diff},
	"merge":   {files: 2, run: merge},
	"merge3":  {files: 3, run: merge3},
	"migrate": {files: 1, args: 1, run: migrate},
}

func run(args []string) error {
	if len(args) == 0 {
		return errUsage
	}
	name, args := args[0], args[1:]
	c, ok := commands[name]
	missing := c.files + c.args - len(args)
	if !ok || missing < 0 || missing > c.optional {
		return errUsage
	}
	docs := make([]*document, c.files)
	for i, file := range args[:c.files] {
		src, err := read(file)
		startsNewFile := name == "set" && errors.Is(err, fs.ErrNotExist)
		if err != nil && !startsNewFile {
			return err
		}
		if docs[i], err = runtimeconfig.Parse(file, src, runtimeconfig.FormatOf(file)); err != nil {
			return err
		}
	}
	result, err := c.run(docs, append(args[c.files:], "")) // "" stands for an omitted argument
	if result != nil {
		_, failed := os.Stdout.Write(result.Bytes())
		err = errors.Join(err, failed)
	}
	return err
}

func read(file string) ([]byte, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil: // reading it says why
	case !info.Mode().IsRegular(): // reading a FIFO or a device may never end
		return nil, fmt.Errorf("%s: not a regular file", file)
	case info.Size() > runtimeconfig.MaxFileSize:
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", file, runtimeconfig.MaxFileSize>>20)
	}
	return os.ReadFile(file)
}

func wrongUsage(err error) error { return errors.Join(err, errUsage) }

func get(docs []*document, args []string) (*document, error) {
	path, err := runtimeconfig.ParsePath(args[0])
	if err != nil {
		return nil, wrongUsage(err)
	}
	value := docs[0].Get(path)
	if !value.Exists() {
		return nil, fmt.Errorf("%s has no value at %s", docs[0].Name(), path)
	}
	text, err := value.MarshalJSON()
	fmt.Printf("%s\n", text)
	return nil, err
}

func set(docs []*document, args []string) (*document, error) {
	path, err := runtimeconfig.ParsePath(args[0])
	if err != nil {
		return nil, wrongUsage(err)
	}
	if !json.Valid([]byte(args[1])) {
		return nil, wrongUsage(errors.New(`the value is not JSON; a string needs its quotes, as in '"text"'`))
	}
	return docs[0].Set(path, json.RawMessage(args[1]))
}

func remove(docs []*document, args []string) (*document, error) {
	path, err := runtimeconfig.ParsePath(args[0])
	if err != nil {
		return nil, wrongUsage(err)
	}
	return docs[0].Delete(path)
}

func diff(docs []*document, _ []string) (*document, error) {
	for _, change := range runtimeconfig.Diff(docs[0], docs[1]) {
		fmt.Println(change)
	}
	return nil, nil
}

func merge(docs []*document, _ []string) (*document, error) {
	base, overlay := docs[0], docs[1]
	if isContainerdConfig(base) || isContainerdConfig(overlay) {
		return withFindings(containerd.Merge(base, overlay))
	}
	return runtimeconfig.Merge(base, overlay)
}

func isContainerdConfig(doc *document) bool {
	return runtimeconfig.FormatOf(doc.Name()) == runtimeconfig.TOML && doc.Get(runtimeconfig.Path{"plugins"}).Exists()
}

func merge3(docs []*document, _ []string) (*document, error) {
	merged, conflicts, err := runtimeconfig.Merge3(docs[0], docs[1], docs[2])
	faults := []error{err}
	for _, conflict := range conflicts {
		faults = append(faults, fmt.Errorf("conflict at %s", conflict))
	}
	return merged, errors.Join(faults...)
}

func migrate(docs []*document, args []string) (*document, error) {
	version, err := strconv.Atoi(args[0])
	if err != nil {
		return nil, wrongUsage(fmt.Errorf("the version %q is not a number", args[0]))
	}
	return withFindings(containerd.Migrate(docs[0], version))
}

func withFindings(doc *document, findings runtimeconfig.Findings, err error) (*document, error) {
	for _, finding := range findings {
		fmt.Fprintln(os.Stderr, finding)
	}
	return doc, err
}
