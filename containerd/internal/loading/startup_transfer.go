package loading

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The transfer service unpacks an image only for the snapshotters in its unpack_config,
// and does not start unless every entry can work.

func (p *Prediction) transferFaults(table *tree.Node) (faults []engine.Finding) {
	entries := table.Get("unpack_config")
	if entries == nil {
		return p.defaultUnpackFaults()
	}
	for _, entry := range entries.Items() {
		faults = append(faults, p.platformFaults(entry.Get("platform"), entry)...)
		if isOptional := entry.Get("optional").True() && p.Follows(schema.HasOptionalUnpack); !isOptional {
			faults = append(faults, p.unpackFaults(entry)...)
		}
	}
	return faults
}

func (p *Prediction) defaultUnpackFaults() []engine.Finding {
	item := p.disabledBy(overlayfs)
	if item == nil {
		return nil
	}
	return []engine.Finding{problem(codePluginFails, item,
		"disabled_plugins switches off overlayfs, which the transfer service's default unpack_config names").
		Do("Remove it from disabled_plugins, or give [plugins.%q] an unpack_config.", schema.PluginTransfer)}
}

func (p *Prediction) unpackFaults(entry *tree.Node) []engine.Finding {
	const key = "unpack_config"
	snapshotter, differ, platform := entry.Get("snapshotter"), entry.Get("differ"), entry.Get("platform")
	faults := p.absenceFaults(key, schema.SnapshotterPrefix, snapshotter.Str(), snapshotter, entry)
	if differ.Str() != "" {
		return append(faults, p.absenceFaults(key, schema.DifferPrefix, differ.Text, differ)...)
	}
	// The built-in differs offer themselves only for the machine's own platform.
	target, isValid := p.parsePlatform(platform.Str())
	if isValid && p.isForeign(target) && p.proxyOfType(schema.DifferPrefix) == nil {
		faults = append(faults, problem(codePluginFails, platform,
			"an entry of %s names no differ, and none offers itself for %s", key, platform.Text).
			Do("Add differ = %q.", schema.WalkingDiffer))
	}
	return faults
}

// onUnpacking finds the snapshotters that CRI uses and cannot pull for.
func (a *advice) onUnpacking() {
	if !a.PullsThroughTransfer() || a.faultsOf(schema.PluginTransfer) != nil {
		return
	}
	names := []*tree.Node{a.Get(snapshotterSetting)}
	platforms := a.config.Get("plugins", schema.PluginCRIImages, "runtime_platforms")
	for _, runtime := range slices.Concat(a.runtimes().Members(), platforms.Members()) {
		names = append(names, runtime.Get("snapshotter"))
	}
	entries := a.config.Get("plugins", schema.PluginTransfer, "unpack_config")
	reported := map[string]bool{"": true}
	for _, name := range names {
		if reported[name.Str()] || a.unpacksFor(name.Text, entries) || a.whyAbsent(schema.SnapshotterPrefix+name.Text) != "" {
			continue
		}
		reported[name.Text] = true
		a.warn(engine.Problem(codeNoUnpack, tree.FirstPosition(name, entries),
			"the transfer service has no unpack_config for the snapshotter %q, so CRI's pulls for it fail", name.Text).
			See(entries).
			Do("Add an entry to [[plugins.%q.unpack_config]] for each snapshotter in use, "+
				"or set use_local_image_pull = true in [plugins.%q].", schema.PluginTransfer, schema.PluginCRIImages))
	}
}

func (p *Prediction) unpacksFor(snapshotter string, entries *tree.Node) bool {
	if entries == nil {
		return snapshotter == schema.DefaultSnapshotter || (snapshotter == "erofs" && p.Follows(schema.HasOptionalUnpack))
	}
	return slices.ContainsFunc(entries.Items(), func(entry *tree.Node) bool {
		return entry.Get("snapshotter").Str() == snapshotter
	})
}

// PullsThroughTransfer reports whether CRI hands its pulls to the transfer service. It pulls by
// itself as soon as it has a setting that the service lacks.
func (p *Prediction) PullsThroughTransfer() bool {
	if !p.Follows(schema.PullsThroughTransfer) {
		return false
	}
	images := p.config.Get("plugins", schema.PluginCRIImages)
	known := p.knownPlugins().Member(schema.PluginCRIImages, p.release)
	isChanged := func(key string) bool { return !known.Member(key, p.release).IsDefault(images.Get(key)) }
	hasEntries := func(table string) bool { return len(images.Get("registry", table).Members()) > 0 }
	return !slices.ContainsFunc(localPullKeys, isChanged) &&
		!slices.ContainsFunc([]string{"mirrors", "configs", "auths"}, hasEntries)
}

var localPullKeys = []string{
	"use_local_image_pull", "disable_snapshot_annotations", "discard_unpacked_layers",
	"max_concurrent_downloads", "image_pull_with_sync_fs",
}
