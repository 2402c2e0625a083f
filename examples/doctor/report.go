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

type report struct {
	*runtimeconfig.Effective
	Upgrade *upgrade `json:"upgrade,omitempty"`
}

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
			fmt.Println(" ", strings.Join(strings.Fields(name+": "+e.Runtimes[name].Type+" "+e.Runtimes[name].Binary), " "))
		}
	}
	if len(e.Findings) > 0 {
		fmt.Print("\n", e.Findings.Describe(node))
	}
}

func (r report) verdict() error {
	count := len(r.Findings.Errors())
	if r.Upgrade != nil {
		count += len(r.Upgrade.Findings.Errors())
	}
	switch {
	case *explain != "" && len(r.Settings) == 0:
		return fmt.Errorf("no effective setting has the key %s", *explain)
	case count > 0:
		return fmt.Errorf("errors found: %d", count)
	}
	return nil
}
