package installed

import (
	"debug/buildinfo"
	"io"
	"io/fs"
	"runtime/debug"
	"slices"
	"strings"
)

// standInMark starts the text that a bundle has in place of a program.
const standInMark = "#!/bin/false\n# A program, of which only this is kept:\n"

// StandIn returns a short text that tells the same release as the program.
func StandIn(program fs.File) string {
	info := readBuildInfo(program)
	if info == nil {
		return standInMark
	}
	// Of the modules that a program links, only containerd says anything of a daemon.
	isOther := func(m *debug.Module) bool { return !slices.Contains(Containerd.modules, m.Path) }
	hasNoVersion := func(s debug.BuildSetting) bool { return !strings.Contains(s.Value, "-X") }
	info.Deps, info.Settings = slices.DeleteFunc(info.Deps, isOther), slices.DeleteFunc(info.Settings, hasNoVersion)
	return standInMark + info.String()
}

// readBuildInfo returns what the Go toolchain recorded in a program or its stand-in, or nil.
func readBuildInfo(program fs.File) *debug.BuildInfo {
	reader, ok := program.(io.ReaderAt)
	if !ok {
		return nil
	}
	if info, err := buildinfo.Read(reader); err == nil {
		return info
	}
	const longestStandIn = 64 << 10
	start, _ := io.ReadAll(io.NewSectionReader(reader, 0, longestStandIn))
	text, isStandIn := strings.CutPrefix(string(start), standInMark)
	if info, err := debug.ParseBuildInfo(text); isStandIn && err == nil {
		return info
	}
	return nil
}
