package containerlibs

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containers"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// unmodelledOptions are keys of [storage.options] that only older releases read, or that hardly anyone sets.
var unmodelledOptions = strings.Fields(`thinpool aufs remap-uids remap-gids remap-user remap-group force_mask imagestore`)

func (c *checker) checkStorage(file *engine.File, isSystems bool) {
	before := len(c.faults)
	root := decode[containers.Storage](c, file, func(key []string) bool {
		return len(key) > 2 && slices.Contains(unmodelledOptions, key[2])
	})
	if !isSystems || c.libraries < exitsOnBadStorage {
		for _, fault := range c.faults[before:] {
			fault.Message += ", so the file is ignored"
			c.advice = append(c.advice, fault.Warning())
		}
		c.faults = c.faults[:before]
	}
	// A user takes little but the driver from the system's file, and only one that works without root.
	if root == nil || (isSystems && c.Home != "" && c.Storage == "") {
		return
	}
	store := get(root, "storage")
	if driver := get(store, "driver"); !slices.Contains(storageDrivers, driver.Str()) && !c.HasOwnDriver {
		c.fail(driver, `Name one, such as "overlay".`, "there is no storage driver %q", driver.Text)
	}
	if !c.HasOwnDriver && !c.HasOwnOptions {
		c.checkDriverOptions(get(store, "driver").Str(), get(store, "options"))
	}
	hasNoDefaults := c.libraries.Series() == debian12 || (demandsRoots <= c.libraries && c.libraries < defaultsRoots)
	demands := c.Home == "" && hasNoDefaults
	for _, root := range []struct{ key, usual string }{{"runroot", "/run"}, {"graphroot", "/var/lib"}} {
		if demands && get(store, root.key).Str() == "" {
			c.faults = append(c.faults, engine.Problem(codeInvalid, tree.Position{File: file.Name},
				"this release demands that the file sets storage.%s", root.key).
				Do("Set it, usually to %s/containers/storage.", root.usual))
		}
	}
	images := get(store, "imagestore")
	if images.Str() != "" && images.Text == get(store, "graphroot").Str() && c.libraries >= checksImageStore {
		c.fail(images, "Remove it, or name another folder.", "imagestore is the same folder as graphroot")
	}
}

// checkDriverOptions finds the options with which a driver does not start, on whatever filesystem.
func (c *checker) checkDriverOptions(driver string, options *tree.Node) {
	switch driver {
	case "overlay", "overlay2":
		for _, program := range []*tree.Node{get(options, "mount_program"), get(options, "overlay", "mount_program")} {
			if program.Str() != "" && c.launch.Lacks(program.Text) {
				c.fail(program, "Install it, or remove the key.", "the mount_program %s does not exist", program.Text)
			}
		}
		for _, stores := range get(options, "additionalimagestores").Items() {
			for _, store := range strings.FieldsFunc(stores.Text, func(r rune) bool { return r == ',' }) {
				if !path.IsAbs(store) || c.launch.Lacks(store) {
					c.fail(stores, "Name a folder by its absolute path, or remove it.", "there is no image store %s", store)
				}
			}
		}
	case "vfs":
		for _, key := range []string{"mount_program", "mountopt", "size", "skip_mount_home"} {
			if option := get(options, key); option.Str() != "" {
				c.fail(option, "Remove it, or move it to [storage.options.overlay].", "the driver vfs has no %s", key)
			}
		}
	}
}
