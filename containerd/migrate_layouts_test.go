package containerd_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const everyKindOfSetting = `
root = "/r"
grpc = {gid = 0, tcp_address = ":1", max_send_message_size = 5}
debug = {level = "info", address = "/d"}
metrics = {address = ":2", grpc_histogram = true}
plugins."io.containerd.monitor.v1.cgroups".no_prometheus = true
[plugins.G]
sandbox_image = "p"
stream_server_port = "1"
systemd_cgroup = false
cdi_spec_dirs = ["/c"]
cni = {bin_dir = "/b", conf_dir = "/n"}
registry = {config_path = "/h", configs.r = {auth.username = "u", tls.ca_file = "/ca"}}
[plugins.G.containerd]
snapshotter = "zfs"
default_runtime_name = "a"
runtimes.a = {sandbox_mode = "shim", runtime_engine = "", options = {BinaryName = "/a", CriuPath = ""}}
`

// layoutWriter writes some of a tree's values, each table in a random style.
type layoutWriter struct {
	*rand.Rand
	sections []string
	comments int
}

func (w *layoutWriter) line(text string) string {
	w.comments++
	return fmt.Sprintf([]string{"%[1]s\n", "# c%[2]d\n%[1]s\n", "%s # c%d\n", "\n  %[1]s\n"}[w.IntN(4)], text, w.comments)
}

func inlineTOML(n *tree.Node) string {
	if !n.Is(tree.Table) {
		return n.JSON()
	}
	var entries []string
	for _, member := range n.Children {
		entries = append(entries, tree.FormatPath([]string{member.Key})+" = "+inlineTOML(member))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// lines returns a table's entries in its section, and adds the sections under it.
func (w *layoutWriter) lines(table *tree.Node, path, prefix string) (text string) {
	for _, i := range w.Perm(len(table.Children)) {
		n := table.Children[i]
		switch key, style := tree.FormatPath([]string{n.Key}), w.IntN(10); {
		case style == 0:
		case style == 1 || !n.Is(tree.Table):
			text += w.line(prefix + key + " = " + inlineTOML(n))
		case style < 4:
			text += w.lines(n, path+key+".", prefix+key+".")
		default:
			if body := w.lines(n, path+key+".", ""); body != "" || style == 4 {
				w.sections = append(w.sections, w.line("["+path+key+"]")+body)
			}
		}
	}
	return text
}

func TestMigrateAnyLayout(t *testing.T) {
	settings := treeOfDocument(parseSpelt(t, everyKindOfSetting))
	for seed := range uint64(600) {
		w := &layoutWriter{Rand: rand.New(rand.NewPCG(seed, 0))}
		text := "version = 2\n" + w.lines(settings, "", "")
		w.Shuffle(len(w.sections), func(i, j int) { w.sections[i], w.sections[j] = w.sections[j], w.sections[i] })
		text += strings.Join(w.sections, "")
		original := parseSpelt(t, text)
		if len(treeOfDocument(original).Source.Quirks) > 0 {
			continue // the shuffle put a dotted key after a header under it
		}
		want, err := containerd.Decode(original)
		require.NoError(t, err)
		doc := original
		for _, version := range [][]int{{3, 4, 2}, {4, 3, 2}}[seed%2] {
			text = string(doc.Bytes())
			doc, _, err = containerd.Migrate(doc, version)
			require.NoError(t, err, "seed %d, to %d:\n%s", seed, version, text)
			require.ElementsMatch(t, commentTexts(original), commentTexts(doc), "seed %d", seed)
			got, err := containerd.Decode(doc)
			require.NoError(t, err)
			if delete(got.CRI.Runtimes, "runc"); len(got.CRI.Runtimes)+len(want.CRI.Runtimes) == 0 {
				got.CRI.Runtimes = want.CRI.Runtimes
			}
			want.Version = version
			require.Equal(t, want, got, "seed %d:\n%s", seed, text)
		}
	}
}
