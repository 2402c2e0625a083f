package cdi

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Releases of the CDI library. Each reads the spec versions up to its own number.
var (
	v010 = release.Of(0, 1, 0)
	v020 = release.Of(0, 2, 0)
	v030 = release.Of(0, 3, 0)
	v040 = release.Of(0, 4, 0)
	v050 = release.Of(0, 5, 0)
	v054 = release.Of(0, 5, 4)
	v060 = release.Of(0, 6, 0)
	v070 = release.Of(0, 7, 0)
	v080 = release.Of(0, 8, 0)
	v100 = release.Of(1, 0, 0)
	v110 = release.Of(1, 1, 0)
	v111 = release.Of(1, 1, 1)
	v112 = release.Of(1, 1, 2)

	newestLibrary = v112
	specVersions  = []release.Number{v010, v020, v030, v040, v050, v060, v070, v080, v100, v110}
)

// Rules for reading specs.
//
// Each names the first library that follows it.
var (
	// enforcesMinimumVersion reject a spec whose cdiVersion is too old for its fields.
	enforcesMinimumVersion = v054
	// needsDevices reject a spec without a device.
	needsDevices = v100
	// dropsCacheMonitoring reject enableCMT and enableMBM, in a spec of any version.
	dropsCacheMonitoring = v110
	// readsYAMLDirectly match keys exactly, keep the text of unquoted strings, and let a key override a merge
	// key's. Earlier ones match keys in any case, and read 010 as "8" and y as "true".
	readsYAMLDirectly = v111
	// takesShortNames accept a vendor or class of one letter. Earlier ones crash.
	takesShortNames = v111
	// takesNoPermissions accept "none" as a device node's permissions.
	takesNoPermissions = v111
	// takesRootClass accept "/" as the closID of intelRdt.
	takesRootClass = v110
	// refusesNegativeNumbers reject a negative major or minor number.
	refusesNegativeNumbers = v112
	// followsLinkedFolders read a spec folder that is itself a symbolic link.
	followsLinkedFolders = v111
)

var dockerResolvesFolders = release.Of(29, 2, 0)

// build says that a daemon has a library from a release on.
type build struct{ from, library release.Number }

// builds are in the order of their releases.
var builds = map[runtimeconfig.DaemonName][]build{
	runtimeconfig.Containerd: {
		{release.Of(1, 7, 0), v054},
		{release.Of(1, 7, 12), v060},
		{release.Of(1, 7, 16), v070},
		{release.Of(1, 7, 27), v080},
		{release.Of(2, 0, 5), v100},
		{release.Of(2, 2, 1), v110},
		{release.Of(2, 4, 0), v111},
	},
	runtimeconfig.Docker: {
		{release.Of(25, 0, 0), v060},
		{release.Of(25, 0, 17), v080},
		{release.Of(26, 0, 0), v060},
		{release.Of(26, 1, 0), v070},
		{release.Of(27, 4, 0), v080},
		{release.Of(28, 1, 0), v100},
		{release.Of(29, 2, 0), v110},
	},
	runtimeconfig.Podman: {
		{release.Of(4, 1, 0), v040},
		{release.Of(4, 3, 0), v050},
		{release.Of(4, 7, 0), v060},
		{release.Of(5, 1, 0), v070},
		{release.Of(5, 2, 0), v080},
		{release.Of(5, 5, 0), v100},
	},
	runtimeconfig.CRIO: {
		{release.Of(1, 24, 0), v030},
		{release.Of(1, 25, 0), v050},
		{release.Of(1, 28, 0), v060},
		{release.Of(1, 30, 0), v070},
		{release.Of(1, 31, 0), v080},
		{release.Of(1, 33, 0), v100},
		{release.Of(1, 35, 0), v110},
	},
}

// reader is the program that loads a node's specs: mostly a daemon, with its CDI library.
type reader struct {
	// name stands for it in messages, such as "containerd 1.7.35".
	name    string
	library release.Number
	// oldestLibrary differs from library where the daemon's release is unknown.
	oldestLibrary release.Number
	// folders are in the order of their priority, the lowest first.
	folders []string
	// switchedOff is set for a daemon whose CDI is switched off.
	switchedOff bool
	// resolvesFolders is set for a daemon that follows linked folders for its library.
	resolvesFolders bool
}

// readerOf falls back on the newest library where the daemon has none, since
// other programs, such as NVIDIA's runtime, read the same files.
func readerOf(daemon *runtimeconfig.Effective) reader {
	r := reader{
		name:          "the newest CDI library",
		library:       newestLibrary,
		oldestLibrary: newestLibrary,
		folders:       []string{"/etc/cdi", "/var/run/cdi"},
	}
	if daemon == nil {
		return r
	}
	if len(daemon.CDI.SpecDirs) > 0 {
		r.folders = daemon.CDI.SpecDirs
	}
	// A release that does not parse is an unknown one.
	number, _ := release.Parse(daemon.Release)
	if number == 0 {
		for _, b := range builds[daemon.Daemon] {
			r.oldestLibrary = min(r.oldestLibrary, b.library)
		}
		return r
	}
	for _, b := range slices.Backward(builds[daemon.Daemon]) {
		if b.from <= number {
			r.name = string(daemon.Daemon) + " " + number.String()
			r.library = b.library
			r.oldestLibrary = b.library
			r.switchedOff = daemon.CDI.Supported && !daemon.CDI.Enabled
			r.resolvesFolders = daemon.Daemon == runtimeconfig.Docker && number >= dockerResolvesFolders
			break
		}
	}
	return r
}

// newestVersion returns the last spec version that r reads.
func (r reader) newestVersion() release.Number {
	newest := specVersions[0]
	for _, version := range specVersions {
		if version <= r.library {
			newest = version
		}
	}
	return newest
}
