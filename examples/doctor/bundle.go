package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// saveBundle writes what the diagnosis reads to a file, even if it fails, and says if that gives other findings.
func saveBundle(ctx context.Context, p cli.Program, name string) error {
	var findings runtimeconfig.Findings
	look := func(root *host.Root) error {
		p.Root, findings = root, nil
		node, err := p.Discover(ctx)
		if err != nil {
			return err
		}
		r, err := examine(ctx, root, node, nil)
		if err == nil {
			findings = r.Findings
			r.Findings.Describe(root) // the lines that a report quotes
		}
		return err
	}
	archive, failure := p.Root.Bundle(look)
	if err := os.WriteFile(name, archive, 0o600); err != nil {
		return errors.Join(err, failure)
	}
	fmt.Fprintf(os.Stderr, "Saved %s. Secrets are masked, and names are not: read it before you send it.\n", name)

	original := findings
	saved, err := host.OpenBundle(name, archive)
	if err != nil {
		return err
	}
	isSame := func(a, b runtimeconfig.Finding) bool { return a.Code == b.Code && a.File == b.File && a.Line == b.Line }
	if (look(saved) == nil) != (failure == nil) || !slices.EqualFunc(original, findings, isSame) {
		fmt.Fprintln(os.Stderr, "It gives other findings than the node, as where a secret is at fault. Send the report too.")
	}
	return nil
}
