// Userdata renders the containerd part of EKS user data for a GPU node, with no
// node at hand.
//
//	userdata [-os al2|al2023] [-base FILE] [OVERRIDE...]
//
// It merges the overrides into the base file in order, whatever their config
// versions, and adds the NVIDIA runtimes with nvidia as the default. Without -base
// it uses a built-in sample, and with no files at all a sample override too.
//
// For al2 it prints a script to run before /etc/eks/bootstrap.sh, which installs
// the file and fills in SANDBOX_IMAGE. For al2023 it prints a NodeConfig, which
// nodeadm merges with the cluster's and over its own containerd settings.
package main

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

//go:embed built-in
var samples embed.FS

const sampleBase, sampleOverride = "built-in/base.toml", "built-in/override.toml"

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("userdata", flag.ContinueOnError)
	flags.SetOutput(stderr)
	name := flags.String("os", "al2023", "the node's system: al2 or al2023")
	base := flags.String("base", "", "the containerd configuration `file` to start from (default: a sample)")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	target, ok := systems[*name]
	if !ok {
		fmt.Fprintf(stderr, "userdata: -os is al2 or al2023, not %q\n", *name)
		return 2
	}
	if slices.ContainsFunc(flags.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		fmt.Fprintln(stderr, "userdata: flags go before the overrides")
		return 2
	}
	text, findings, err := userData(target, *base, flags.Args())
	for _, finding := range findings {
		fmt.Fprintln(stderr, finding)
	}
	if err == nil {
		_, err = io.WriteString(stdout, text)
	}
	if err != nil {
		fmt.Fprintln(stderr, "userdata:", err)
		return 1
	}
	return 0
}

func userData(target system, base string, overrides []string) (string, runtimeconfig.Findings, error) {
	docs, err := load(base, overrides)
	if err != nil {
		return "", nil, err
	}
	doc := docs[0]
	var findings, more runtimeconfig.Findings
	for _, override := range docs[1:] {
		if doc, more, err = containerd.Merge(doc, override); err != nil {
			return "", findings, err
		}
		findings = append(findings, more...)
	}
	text, more, err := target.render(doc)
	return text, append(findings, more...), err
}

// load returns the base, then the overrides.
func load(base string, overrides []string) ([]*runtimeconfig.Document, error) {
	if base == "" && len(overrides) == 0 {
		overrides = []string{sampleOverride}
	}
	var docs []*runtimeconfig.Document
	for _, name := range append([]string{cmp.Or(base, sampleBase)}, overrides...) {
		read := os.ReadFile
		isSample := name == sampleBase || name == sampleOverride
		if base == "" && isSample {
			read = samples.ReadFile
		}
		src, err := read(name)
		if err != nil {
			return nil, err
		}
		// Line ends go into a script or a YAML text, where only LF will do.
		doc, err := containerd.Parse(name, bytes.ReplaceAll(src, []byte("\r\n"), []byte("\n")))
		if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	return docs, nil
}
