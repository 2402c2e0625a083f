package nvidia

import (
	"cmp"
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	cliTable     = "nvidia-container-cli"
	runtimeTable = "nvidia-container-runtime"
	hookTable    = "nvidia-container-runtime-hook"

	configName = "nvidia-container-runtime/config.toml"
)

// acceptedQuirks are the departures from TOML 1.0 that the toolkit's library, go-toml v1, reads.
var acceptedQuirks = []tree.QuirkKind{tree.ByteOrderMark, tree.ReopenedTable, tree.InlineNewline, tree.InvalidUTF8}

// toolkitConfig is a config.toml as one of the toolkit's programs loads it.
type toolkitConfig struct {
	Config
	file string
	// doc is empty for a missing file, and stated is what the toolkit reads of it.
	doc    *runtimeconfig.Document
	stated *tree.Node
	// fault is why the file cannot be loaded. It then states nothing.
	fault error

	// release is the program's, or 0. isRecent is set if it is known to be v1.18 or later.
	release  release.Number
	isRecent bool
	// ofOperator is set for the file that the GPU Operator keeps beside its programs.
	ofOperator bool
}

// configOf loads the file that one of the toolkit's programs reads.
func (v *view) configOf(program string, env environment) *toolkitConfig {
	binary := v.locateBinary(program)
	c := &toolkitConfig{release: toolkitRelease(v.node, binary)}
	c.isRecent = c.release >= hasJITCDI || (c.release == 0 && hasRefreshUnit(v.node, binary))

	dir := path.Dir(resolve(v.node, binary))
	beside, named := path.Join(dir, ".config", configName), env["NVIDIA_CTK_CONFIG_FILE_PATH"].Text
	switch {
	case dir != "/" && rootfs.Exists(v.node, beside):
		c.file, c.ofOperator = beside, true
	case named != "" && !c.isBefore(hasJITCDI):
		c.file = path.Join("/", named)
	default:
		c.file = path.Join("/", cmp.Or(env["XDG_CONFIG_HOME"].Text, "/etc"), configName)
	}
	node, isKept := v.kept[resolve(v.node, c.file)]
	if !isKept {
		node = v.node
	}
	c.fault = c.load(node)
	return c
}

func (v *view) runtimeConfigOf(program string) *toolkitConfig {
	return v.configOf(program, v.runtimeEnv)
}

func (c *toolkitConfig) load(node fs.FS) error {
	src, err := rootfs.ReadFile(node, c.file)
	if err != nil && !rootfs.IsMissing(err) {
		return err
	}
	if c.doc, err = Parse(c.file, src); err != nil {
		return err
	}
	doc := (*document.Document)(c.doc)
	for _, quirk := range doc.Source().Quirks {
		if !slices.Contains(acceptedQuirks, quirk.Kind) {
			return doc.Source().Errorf(quirk.Offset, "the toolkit does not accept %s", quirk.Kind)
		}
	}
	stated := asRead(doc.Root())
	config, err := model.DecodeNew[Config](stated)
	if err == nil {
		c.Config, c.stated = *config, stated
	}
	return err
}

// isBefore reports whether the toolkit is known to be older than a release.
func (c *toolkitConfig) isBefore(number release.Number) bool {
	return c.release != 0 && c.release < number
}

// at returns where a key is, or the file if it is not there.
func (c *toolkitConfig) at(key ...string) runtimeconfig.Position {
	position := runtimeconfig.Position(c.stated.Get(key...).Position())
	position.File = c.file
	return position
}

// candidates returns the low-level runtimes that the toolkit seeks.
func (c *toolkitConfig) candidates() []string {
	switch {
	case c.stated.Has(runtimeTable, "runtimes"):
		return c.Runtime.Runtimes
	case c.isBefore(hasJITCDI):
		return []string{"docker-runc", "runc", "crun"}
	}
	return []string{"runc", "crun"}
}

func (c *toolkitConfig) statedMode() RuntimeMode {
	if c.stated.Has(runtimeTable, "mode") {
		return c.Runtime.Mode
	}
	return RuntimeAuto
}

// modeOf returns the mode that a runtime works in. It is RuntimeAuto only if the release,
// which decides between RuntimeLegacy and RuntimeJITCDI, is unknown.
func (v *view) modeOf(program string, c *toolkitConfig) RuntimeMode {
	switch {
	case path.Base(program) == cdiProgram:
		return RuntimeCDI
	case path.Base(program) == legacyProgram:
		return RuntimeLegacy
	case c.statedMode() != RuntimeAuto:
		return c.statedMode()
	case isTegra(v.node):
		return RuntimeCSV
	case c.isRecent:
		return RuntimeJITCDI
	case c.isBefore(hasJITCDI):
		return RuntimeLegacy
	}
	return RuntimeAuto
}

func (c *toolkitConfig) driverRoot() string { return path.Join("/", c.CLI.Root) }

func (c *toolkitConfig) specDirs() []string {
	if dirs := c.Runtime.Modes.CDI.SpecDirs; len(dirs) > 0 {
		return dirs
	}
	return defaultSpecDirs
}

func isTrue(setting *bool) bool { return setting != nil && *setting }
