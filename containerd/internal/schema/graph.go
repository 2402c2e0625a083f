package schema

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
)

// needs says which plugins do not start without which. An id lacks "io.containerd.", and one that
// ends in a dot stands for all that begin so. What a plugin needs only because its settings name
// it, such as CRI's snapshotter, is not here.
var needs = []struct {
	plugins, needed string
	in              Releases
}{
	{"metadata.", "content.", nil},
	{"metadata.", "event.", Containerd2},
	{`gc. differ. lease. sandbox.store. shim. mount-manager. streaming. runtime. transfer.
		service.v1.containers-service service.v1.content-service service.v1.images-service service.v1.leases-service
		service.v1.namespaces-service service.v1.snapshots-service`, "metadata.", nil},
	{"lease. service.v1.images-service", "gc.", nil},
	{"runtime.v2.task", "shim.", nil},
	{"service.v1.diff-service", "differ.v1.walking", nil},
	{"service.v1.tasks-service", "runtime.", nil},
	{"transfer.", "lease.", nil},
	{"transfer.", "image-verifier.", before(v2_4)},
	{"grpc.v1.diff", "service.v1.diff-service", nil},
	{"grpc.v1.tasks", "service.v1.tasks-service", nil},
	{"grpc.v1.transfer", "transfer.", nil},
	{"cri.", "warning.", nil},
	{"cri.v1.images", "transfer.", PullsThroughTransfer},
	// These make a client of the daemon, which takes every service.
	{"cri.v1.images grpc.v1.cri podsandbox.", "service. lease. event. sandbox.store. mount-manager.", nil},
	{"podsandbox.", "cri.", nil},
	{"grpc.v1.cri", "cri. podsandbox. sandbox.", nil},
	{"grpc.v1.cri", "warning.", since(v1_7)},
}

// WithNeeds returns a plugin, followed by all that it cannot start without in release n.
func WithNeeds(id string, n release.Number) []string {
	builtIn := slices.Collect(PluginKeys(NativeLayout(n)).Names(n))
	all := []string{id}
	for i := 0; i < len(all); i++ {
		for _, row := range needs {
			if !row.in.Has(n) || !isAmong(all[i], row.plugins) {
				continue
			}
			for _, other := range builtIn {
				if isAmong(other, row.needed) && !slices.Contains(all, other) {
					all = append(all, other)
				}
			}
		}
	}
	return all
}

func isAmong(id, list string) bool {
	id = strings.TrimPrefix(id, pluginPrefix)
	for entry := range strings.FieldsSeq(list) {
		isFamily := strings.HasSuffix(entry, ".")
		if id == entry || (isFamily && strings.HasPrefix(id, entry)) {
			return true
		}
	}
	return false
}
