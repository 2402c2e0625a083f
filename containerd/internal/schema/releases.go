package schema

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Releases is a set of releases: the numbers at which membership starts, stops,
// starts again, and so on. Nil holds every release.
type Releases []release.Number

// AnyRelease is in every set.
const AnyRelease release.Number = 0

// Has reports whether n is in the set.
func (r Releases) Has(n release.Number) bool {
	passed := 0
	for passed < len(r) && r[passed] <= n {
		passed++
	}
	return r == nil || n == AnyRelease || passed%2 == 1
}

// ComesAfter reports whether n is outside the set, and a later release is in it.
func (r Releases) ComesAfter(n release.Number) bool { return !r.Has(n) && r[len(r)-1] > n }

func since(first release.Number) Releases { return Releases{first} }
func before(end release.Number) Releases  { return Releases{0, end} }

var (
	// OldestRelease is the first whose rules are known.
	OldestRelease = release.Of(1, 6, 0)
	v1_7          = release.Of(1, 7, 0)
	v2_0          = release.Of(2, 0, 0)
	v2_1          = release.Of(2, 1, 0)
	v2_2          = release.Of(2, 2, 0)
	v2_3          = release.Of(2, 3, 0)
	v2_4          = release.Of(2, 4, 0)

	// StandIns represent all releases when the node's is unknown, the newest first.
	StandIns = []release.Number{
		release.Of(2, 4, 2), release.Of(2, 3, 8), release.Of(2, 2, 7), release.Of(1, 7, 35), release.Of(1, 6, 20),
	}
	// NewestRelease is the last whose rules are known.
	NewestRelease = StandIns[0]
)

// Rules for reading the files.
//
// The keys that each release has are in keys.go and keys_plugins.go.
var (
	// Containerd1 match four spellings of a key. A later file's table replaces a plugin's whole table,
	// and a declared runtime removes the built-in runc.
	Containerd1 = before(v2_0)
	// Containerd2 match a key in any case, and merge the files' tables key by key.
	Containerd2 = since(v2_0)

	// ConvertsEachFile convert each file from its own config version before merging. The others merge first.
	ConvertsEachFile = since(v2_3)
	// ConvertsBinDir read bin_dirs, and make it from an old bin_dir.
	ConvertsBinDir = since(v2_1)
	// MergesCNITables merge the old CRI table's cni with the new one's. containerd 2.0 keeps only the new one.
	MergesCNITables = since(v2_1)
	// ConversionOverwrites discard the CRI runtime plugin's table when they convert the old CRI table.
	ConversionOverwrites = Releases{v2_0, release.Of(2, 0, 2)}

	// RefusesNewerVersion exit on a config version above their own. The others read it as version 2.
	RefusesNewerVersion = Releases{release.Of(1, 6, 32), v1_7, release.Of(1, 7, 17)}
	// RefusesNewerDropIn exit on a file whose version is above the first one declared.
	RefusesNewerDropIn = Releases{v2_3, release.Of(2, 3, 5)}
	// DemandsPluginPrefix want "io.containerd." in front of a plugin's id. The others ask only for four parts.
	DemandsPluginPrefix = Releases{v1_7, v2_0}

	// GlobsFromWorkingDirectory start a relative import pattern at the working directory, not at the importing file.
	GlobsFromWorkingDirectory = Releases{0, release.Of(1, 6, 29), v1_7, release.Of(1, 7, 16)}

	// TakesNanoseconds take an integer for any plugin's duration. containerd 1 does so only for NRI's.
	TakesNanoseconds = since(v2_4)

	// AcceptedQuirks accept these departures from TOML 1.0.
	AcceptedQuirks = map[tree.QuirkKind]Releases{
		tree.ByteOrderMark:       Containerd1,
		tree.ReopenedTable:       Containerd1,
		tree.InvalidUTF8:         Containerd1,
		tree.InlineNewline:       {0, v2_0, v2_4},
		tree.InlineTrailingComma: since(v2_4),
		tree.ShortEscape:         since(v2_4),
		tree.TimeWithoutSeconds:  since(v2_4),
	}
)

// Rules for using the settings.
var (
	// HasCDI can give CDI devices to containers.
	HasCDI = since(v1_7)
	// HasNRI have the Node Resource Interface.
	HasNRI = since(v1_7)
	// CDIAlwaysOn always have CDI on, and have no enable_cdi.
	CDIAlwaysOn = since(v2_4)

	// DebianMovesBinDir look for CNI plugins in /usr/lib/cni by default, if they are Debian's build.
	DebianMovesBinDir = Releases{release.Of(1, 7, 24), v2_0}
	// HasDefaultHostsRoots read hosts.toml files for local pulls even while config_path is unset.
	HasDefaultHostsRoots = since(v2_2)
	// PullsThroughTransfer hand pulls to the transfer service, unless a setting needs a local pull.
	PullsThroughTransfer = since(v2_1)
	// HasOptionalUnpack skip an entry of unpack_config that is marked optional and cannot work.
	// Their default has such an entry for erofs.
	HasOptionalUnpack = since(v2_3)
	// HasProxyDiffers take a proxy plugin of the type diff.
	HasProxyDiffers = since(v1_7)
	// DottedPlatforms take a dot in a platform's architecture and variant, as in linux/arm64/v8.2.
	DottedPlatforms = since(v2_0)
	// PlatformFeatures take features after a platform's system, as in linux(+erofs)/amd64.
	PlatformFeatures = since(v2_3)
	// HasServerPlugins listen through plugins, so a listener that cannot be set up is only left out.
	HasServerPlugins = since(v2_3)
	// presetsConfigPath give config_path a default, so registry.mirrors alone breaks CRI.
	presetsConfigPath = Releases{v2_2, release.Of(2, 2, 2)}
	// CrashesOnZeroPeriod exit unless stats_collect_period is above zero.
	CrashesOnZeroPeriod = before(v2_4)
	// RefusesStrayArguments exit on an argument that is neither a flag nor a subcommand.
	RefusesStrayArguments = since(v2_4)
)

// Rules for hosts.toml.
var (
	// NeedsHostTable ignore a file that has no [host] table.
	NeedsHostTable = before(release.Of(1, 7, 32))
	// HasReferrers know the capability referrers.
	HasReferrers = since(v2_2)
	// HasDialTimeout know the key dial_timeout.
	HasDialTimeout = since(release.Of(2, 0, 7))
	// TrustsLocalhost need no valid certificate from a registry on localhost.
	TrustsLocalhost = since(release.Of(1, 6, 9))
	// TriesTLSFirst try HTTPS at an http URL that has TLS settings and a port other than 80.
	TriesTLSFirst = Releases{release.Of(1, 6, 25), v1_7, release.Of(1, 7, 7)}
	// TriesTLSFirstWithoutPort also try HTTPS first where such a URL has no port.
	TriesTLSFirstWithoutPort = since(release.Of(1, 7, 24))
)

// NativeLayout returns the newest config version that a release reads, which is
// also the layout that it converts the others to.
func NativeLayout(n release.Number) Layout {
	switch {
	case n >= v2_3:
		return 4
	case n >= v2_0:
		return 3
	}
	return 2
}
