package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// report is what doctor prints. With -json, it is the output as it stands.
type report struct {
	*runtimeconfig.Effective
	Distribution string              `json:"distribution"`
	Unit         string              `json:"unit"`
	Upgrade      *upgrade            `json:"upgrade,omitempty"`
	Pull         *runtimeconfig.Pull `json:"pull,omitempty"`
}

// upgrade is what the release of -upgrade-to would load from the same files.
type upgrade struct {
	*runtimeconfig.Effective
	Changes []runtimeconfig.SettingChange `json:"changes"`
}

func (r report) print(node fs.FS) {
	if *explain != "" {
		for _, setting := range r.Settings {
			fmt.Println(setting)
		}
		return
	}
	if r.Pull != nil {
		printPull(node, r.Pull)
		return
	}
	printPrediction(node, r.Effective)
	if r.Upgrade == nil {
		return
	}
	fmt.Println("\nAfter the upgrade:")
	printPrediction(node, r.Upgrade.Effective)
	fmt.Printf("\nSettings that change: %d\n", len(r.Upgrade.Changes))
	for _, change := range r.Upgrade.Changes {
		fmt.Println(" ", change)
	}
}

func printPrediction(node fs.FS, e *runtimeconfig.Effective) {
	fmt.Printf("%s %s: %s\n", e.Daemon, cmp.Or(e.Release, "(release unknown)"), e.Outcome)
	if e.Outcome == runtimeconfig.Runs {
		fmt.Println("default runtime:", e.Default)
		for _, name := range slices.Sorted(maps.Keys(e.Runtimes)) {
			r := e.Runtimes[name]
			words := strings.Fields(name + ": " + r.Type + " " + r.Binary) // the type or the binary may be empty
			fmt.Println(" ", strings.Join(words, " "))
		}
	}
	for _, network := range e.Networks {
		fmt.Printf("pod network: %s (%s), in %s\n", network.Name, strings.Join(network.Plugins, ", "), network.File)
	}
	for _, owner := range e.Owners {
		state := "holds"
		if !owner.Holds {
			state = "does not hold"
		}
		fmt.Printf("owner %s: %s, in %s\n", owner.Name, state, strings.Join(owner.Files, ", "))
	}
	if len(e.Findings) > 0 {
		fmt.Print("\n", e.Findings.Describe(node))
	}
}

func printPull(node fs.FS, pull *runtimeconfig.Pull) {
	fmt.Printf("Endpoints of %s for %s: %d\n", pull.Daemon, pull.Image, len(pull.Endpoints))
	for i, endpoint := range pull.Endpoints {
		fmt.Printf("  %d. %s\n", i+1, endpoint)
	}
	if len(pull.Findings) > 0 {
		fmt.Print("\n", pull.Findings.Describe(node))
	}
}

// verdict returns an error if doctor should exit with 1.
func (r report) verdict() error {
	count := len(r.Findings.Errors())
	if r.Upgrade != nil {
		count += len(r.Upgrade.Findings.Errors())
	}
	if r.Pull != nil {
		count = len(r.Pull.Findings.Errors()) // only those are printed
	}
	switch {
	case *explain != "" && len(r.Settings) == 0:
		return fmt.Errorf("no effective setting has the key %s", *explain)
	case count > 0:
		return fmt.Errorf("errors found: %d", count)
	}
	return nil
}
