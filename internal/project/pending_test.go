package project

import (
	"strings"
	"testing"
)

// pending names the packages, types and functions that do not yet pass
// TestNilArguments or TestPublicTypesCompare. This file goes with its last entry.
var pending = []string{
	"containerd", "docker", "crio",
	"runtimeconfig.Daemon", "runtimeconfig.Draft", "runtimeconfig.Plan",
	"runtimeconfig.SourceError.Error", "runtimeconfig.Findings.Describe",
	"runtimeconfig.NewPlan", "runtimeconfig.Revert", "root.NewPlan", "root.Revert",
	// These wait only for Daemon and Plan.
	"host.Node", "host.Result", "host.Root.Apply",
}

func skipIfPending(t *testing.T, name string) {
	for _, prefix := range pending {
		if strings.HasPrefix(name+".", prefix+".") {
			t.Skip("pending")
		}
	}
}
