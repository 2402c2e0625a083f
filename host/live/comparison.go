package live

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// comparison collects how a running daemon differs from the prediction of its files.
//
// A false alarm restarts a healthy daemon. So a value that the files state is always
// compared, and one that they leave out only where we know what the daemon takes instead.
type comparison struct {
	node    fs.FS
	files   *runtimeconfig.Effective
	running *answer
	// settings are those of the files, by their keys as [settingKey] gives them.
	settings map[string]runtimeconfig.Setting
	// seesAll is false if the daemon may have flags or files that the prediction lacks.
	seesAll bool
	// knowsRelease is set if the prediction is by the rules of the release that runs.
	knowsRelease bool

	findings runtimeconfig.Findings
	needs    runtimeconfig.Activation
}

func newComparison(root *host.Root, node *host.Node, files *runtimeconfig.Effective, running *answer) *comparison {
	files = asReadBy(running.Release, root, node, files)
	c := &comparison{node: root, files: files, running: running, settings: map[string]runtimeconfig.Setting{}}
	for _, s := range files.Settings {
		c.settings[tree.FormatPath(settingKey(s.Key))] = s
	}
	has := func(fault string) bool {
		return files.Findings.Has(runtimeconfig.Code(string(files.Daemon) + "." + fault))
	}
	// The daemon may rightly run on what someone added to a generated file, which the prediction leaves out.
	c.seesAll = !has("unknown-flags") && !has("lost-at-start") && !files.Findings.Has(review.CodeUnseen)
	predicted, _ := release.Parse(files.Release)
	told, _ := release.Parse(cmp.Or(running.Release, files.Release))
	c.knowsRelease = predicted != 0 && predicted.Series() == told.Series() && !has("untested-release")
	return c
}

// settingKey leaves out the name of a CRI plugin, which differs between containerd's releases.
func settingKey(key []string) []string {
	isCRI := func(id string) bool {
		return id == "io.containerd.grpc.v1.cri" || strings.HasPrefix(id, "io.containerd.cri.v1.")
	}
	if len(key) > 2 && key[0] == "plugins" && isCRI(key[1]) {
		return key[2:]
	}
	return key
}

func (c *comparison) knowsDefaults() bool { return c.seesAll && c.knowsRelease }

// setting returns a zero one if the files have none.
func (c *comparison) setting(key ...string) runtimeconfig.Setting {
	return c.settings[tree.FormatPath(key)]
}

func valueOf(s runtimeconfig.Setting) *tree.Node { return tree.Ref(s.Value).Node() }

// isStated reports whether a file, a flag or a variable gives the value.
func isStated(s runtimeconfig.Setting) bool {
	return s.Value.Exists() && s.Origin.Kind != runtimeconfig.FromDefault
}

// isSet reports whether the value is stated, and does not ask for the default by being empty.
func isSet(s runtimeconfig.Setting) bool { return isStated(s) && !valueOf(s).IsZero() }

// always compares a setting whose default is the same in every build of a release.
// got is nil if the daemon does not tell.
func (c *comparison) always(key []string, got *tree.Node) {
	if s := c.setting(key...); isStated(s) || c.knowsDefaults() {
		c.compare(s, key, got, valueOf(s))
	}
}

// ifSet compares a setting whose default depends on the build or the machine.
func (c *comparison) ifSet(key []string, got *tree.Node) {
	if s := c.setting(key...); isSet(s) {
		c.compare(s, key, got, valueOf(s))
	}
}

// compare takes an absent value for a zero one. The prediction has its secrets masked,
// so a secret is neither compared nor shown.
func (c *comparison) compare(s runtimeconfig.Setting, key []string, got, want *tree.Node) {
	got, want = secret.Redact(key, got), secret.Redact(key, want)
	if got == nil || (isBlank(got) && isBlank(want)) || got.JSON() == want.JSON() {
		return
	}
	show := func(n *tree.Node) string {
		if n == nil || n.Is(tree.Null) {
			return "nothing"
		}
		return n.JSON()
	}
	c.differs(s, "has %s = %s, and its files say %s", secret.Path(key), show(got), show(want))
}

func isBlank(n *tree.Node) bool { return n.IsZero() || n.Is(tree.Null) }

// differs reports a difference in a setting of the files, which is zero if they have none.
func (c *comparison) differs(s runtimeconfig.Setting, format string, args ...any) *runtimeconfig.Finding {
	c.needs = max(c.needs, runtimeconfig.Reload)
	if !s.Reloads {
		c.needs = runtimeconfig.Restart
	}
	at := s.Origin.Position
	if at.File == "" && len(c.files.Files) > 0 {
		at.File = c.files.Files[0]
	}
	c.findings = append(c.findings, runtimeconfig.Finding{
		Code: codeDiffers, Severity: runtimeconfig.SeverityWarning, Position: at,
		Message: secret.Text(fmt.Sprintf("the running %s ", c.files.Daemon) + fmt.Sprintf(format, args...)),
		Remedy:  fmt.Sprintf("Restart %s if the files are right.", c.files.Daemon),
	})
	return &c.findings[len(c.findings)-1]
}

// compareSettings compares what the daemon tells besides the names and programs of its runtimes.
func (c *comparison) compareSettings() {
	if !c.isComparable() {
		return
	}
	switch c.files.Daemon {
	case runtimeconfig.Containerd:
		c.containerdSettings()
	case runtimeconfig.Docker:
		c.dockerSettings()
	case runtimeconfig.CRIO:
		c.crioSettings()
	}
}

// isComparable reports whether both sides have settings. Of a plugin with two names,
// containerd keeps a random table.
func (c *comparison) isComparable() bool {
	bothRun := c.files.Outcome == runtimeconfig.Runs && c.running.Outcome == runtimeconfig.Runs
	return bothRun && !c.files.Findings.Has("containerd.two-names")
}

// asSet returns a list without order and repeats.
func asSet(items []string) *tree.Node {
	return tree.NewStrings(slices.Compact(slices.Sorted(slices.Values(items))))
}
