package containerd

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// releases is a set of releases: the numbers at which membership starts, stops,
// starts again, and so on. Nil holds every release.
type releases []release.Number

// anyRelease is in every set.
const anyRelease release.Number = 0

func (r releases) has(n release.Number) bool {
	passed := 0
	for passed < len(r) && r[passed] <= n {
		passed++
	}
	return r == nil || n == anyRelease || passed%2 == 1
}

func since(first release.Number) releases { return releases{first} }
func before(end release.Number) releases  { return releases{0, end} }

var (
	v1_6 = release.Of(1, 6, 0)
	v1_7 = release.Of(1, 7, 0)
	v2_0 = release.Of(2, 0, 0)
	v2_1 = release.Of(2, 1, 0)
	v2_2 = release.Of(2, 2, 0)
	v2_3 = release.Of(2, 3, 0)
	v2_4 = release.Of(2, 4, 0)

	// standIns represent all releases when the node's is unknown, the newest first.
	standIns = []release.Number{
		release.Of(2, 4, 2), release.Of(2, 3, 8), release.Of(2, 2, 7), release.Of(1, 7, 35), release.Of(1, 6, 20),
	}
	newestKnown = standIns[0]
)

// How files are read. The keys that each release has are in keys.go.
var (
	// containerd1 matches four spellings of a key, and lets a later table replace
	// a plugin's and a declared map the built-in one.
	containerd1 = before(v2_0)
	containerd2 = since(v2_0)

	// The others convert old layouts after merging all files, if at all.
	convertsEachFile = since(v2_3)
	convertsBinDir   = since(v2_1)
	// These discard the CRI runtime plugin's table when they convert the old one.
	conversionOverwrites = releases{v2_0, release.Of(2, 0, 2)}

	// The others read a newer version as version 2.
	refusesNewerVersion = releases{release.Of(1, 6, 32), v1_7, release.Of(1, 7, 17)}
	refusesNewerDropIn  = releases{v2_3, release.Of(2, 3, 5)}
	// The others ask only for four parts.
	demandsPluginPrefix = releases{v1_7, v2_0}

	globsFromWorkingDirectory = releases{0, release.Of(1, 6, 29), v1_7, release.Of(1, 7, 16)}

	acceptedQuirks = map[tree.QuirkKind]releases{
		tree.ByteOrderMark:       containerd1,
		tree.ReopenedTable:       containerd1,
		tree.InlineNewline:       {0, v2_0, v2_4},
		tree.InlineTrailingComma: since(v2_4),
		tree.ShortEscape:         since(v2_4),
		tree.TimeWithoutSeconds:  since(v2_4),
	}
)

// What the daemon does with the settings.
var (
	hasCDI      = since(v1_7)
	cdiAlwaysOn = since(v2_4)

	presetsConfigPath     = releases{v2_2, release.Of(2, 2, 2)}
	crashesOnZeroPeriod   = before(v2_4)
	refusesStrayArguments = since(v2_4)
)

// nativeLayout returns the newest config version that a release reads, which is
// also the layout that it converts the others to.
func nativeLayout(n release.Number) configLayout {
	switch {
	case n >= v2_3:
		return 4
	case n >= v2_0:
		return 3
	}
	return 2
}
