package loading

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A plugin that fails does not stop containerd: it takes down the plugins that need it.
// This file follows a failure through that graph. startup_faults.go has the first causes.

// checkPlugins finds the plugins that fail and take CRI with them.
func (p *Prediction) checkPlugins() {
	for _, id := range fallible {
		if faults := p.faultsOf(id); faults != nil && p.isFatalToCRI(id) {
			p.failOn(noCRI, faults)
		}
	}
}

// onFailingPlugins finds those that CRI does without.
func (a *advice) onFailingPlugins() {
	for _, id := range fallible {
		for _, f := range a.faultsOf(id) {
			if !a.isFatalToCRI(id) {
				cause, hint, hasHint := strings.Cut(f.Message, "; did you mean")
				f.Message = cause + ", so " + a.Title + " starts without " + id
				if hasHint {
					f.Message += "; did you mean" + hint
				}
				a.warn(f)
			}
		}
	}
}

func (p *Prediction) isFatalToCRI(id string) bool {
	return p.spoilsItsType(id) || slices.Contains(p.criNeeds(), id)
}

// spoilsItsType reports whether a plugin's failure counts though nothing names it. containerd 2's metadata
// store asks for all snapshotters at once, and gets an error if one has failed and was not just skipped.
func (p *Prediction) spoilsItsType(id string) bool {
	return strings.HasPrefix(id, schema.SnapshotterPrefix) && p.Follows(schema.Containerd2)
}

// criNeeds returns the plugins without which no CRI is served.
func (p *Prediction) criNeeds() []string {
	needed := p.withNeeds(schema.PluginCRI)
	if p.Follows(schema.HasServerPlugins) {
		needed = append(needed, schema.PluginGRPCServer)
	}
	return needed
}

// withNeeds returns a plugin and all that it needs. A proxy can stand in for the content store.
func (p *Prediction) withNeeds(id string) []string {
	return slices.DeleteFunc(schema.WithNeeds(id, p.release), func(needed string) bool {
		return needed == schema.PluginContent && p.proxyOfType(schema.ContentPrefix) != nil
	})
}

// starts reports whether a plugin starts, as far as the checks so far can tell.
func (p *Prediction) starts(id string) bool {
	if id == schema.PluginCRI {
		return p.Outcome == runtimeconfig.Runs
	}
	needed := p.withNeeds(id)
	if slices.Contains(needed, schema.PluginMetadata) {
		isSpoilt := func(other string) bool { return p.spoilsItsType(other) && p.faultsOf(other) != nil }
		if slices.ContainsFunc(fallible, isSpoilt) {
			return false
		}
	}
	return !slices.ContainsFunc(needed, p.failsAlone)
}

// failsAlone reports whether a plugin does not start even if all that it needs does.
func (p *Prediction) failsAlone(id string) bool {
	alone := p.scratch()
	switch id {
	case schema.PluginCRIRuntime:
		alone.checkRuntimeService()
	case schema.PluginCRIImages:
		alone.checkImageService()
	}
	alone.checkValues(func(plugin string) bool { return plugin == id })
	return alone.Outcome != runtimeconfig.Runs || p.disabledBy(id) != nil || p.faultsOf(id) != nil
}

// whyAbsent says why a snapshotter or differ is not there for those who name it, or returns "".
func (p *Prediction) whyAbsent(id string) string {
	switch {
	case p.disabledBy(id) != nil:
		return "is in disabled_plugins"
	case !p.hasPlugin(id):
		return "is neither built in nor a proxy plugin"
	case p.faultsOf(id) != nil:
		return "does not start"
	}
	return p.whySkipped(id)
}

// fallible are the plugins that faultsOf knows, beside CRI's own.
var fallible = []string{
	schema.PluginMetadata, schema.PluginDiffService, schema.PluginTaskRuntime, schema.PluginShimManager,
	schema.PluginTransfer, schema.PluginGRPCServer, schema.PluginTCPServer,
	devmapper, blockfile, erofsSnapshotter, overlayfs, native,
}

// faultsOf returns what in a plugin's own settings makes it fail.
func (p *Prediction) faultsOf(id string) []engine.Finding {
	if p.knownPlugins().Member(id, p.release) == nil || p.disabledBy(id) != nil {
		return nil
	}
	table := p.config.Get("plugins", id)
	switch id {
	case schema.PluginMetadata:
		return p.contentStoreFaults()
	case schema.PluginDiffService:
		return p.diffServiceFaults(table)
	case schema.PluginTaskRuntime:
		return p.taskRuntimeFaults(table)
	case schema.PluginShimManager:
		return p.ruleFaults(id, "socket_dir", socketFolder)
	case schema.PluginTransfer:
		return p.transferFaults(table)
	case schema.PluginGRPCServer:
		return grpcServerFaults(table)
	case schema.PluginTCPServer:
		return p.tcpServerFaults(table)
	case devmapper:
		return p.devmapperFaults(table)
	case blockfile:
		return p.blockfileFaults(table)
	case erofsSnapshotter:
		return p.erofsFaults(table)
	case overlayfs, native:
		if table != nil {
			return p.folderFaults([]string{"plugins", id, "root_path"})
		}
	}
	return nil
}
