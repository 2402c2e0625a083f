package hosts

import (
	"cmp"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/loading"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// defaultRoots are what an unset config_path stands for, in some releases.
var defaultRoots = []string{"/etc/containerd/certs.d", "/etc/docker/certs.d"}

// findRoots returns the folders that the daemon reads hosts.toml files from, once the
// step that it also returns has run.
func findRoots(l *engine.Launch) ([]string, engine.Step, error) {
	next, _, _, err := l.Upcoming()
	if err != nil {
		return nil, nil, err
	}
	likeliest, err := next.Likeliest()
	if rootfs.IsUnseen(err) && rootfs.Hides(l.Node, l.MainFile) {
		return mountedRoot(l, err)
	}
	if err != nil {
		return nil, nil, err
	}
	p := likeliest.(*loading.Prediction)
	if p.Unreadable {
		return nil, nil, p.RefuseAsIs(p)
	}
	const reason = "a hosts.toml would have no effect"
	configPath := declared(p, "registry", "config_path").Str()
	roots := strings.Split(configPath, ":")
	knowsRelease := p.Release != schema.AnyRelease
	switch {
	case hasEntries(p, "mirrors"):
		at := declared(p, "registry", "mirrors").Position()
		return nil, nil, engine.Refuse(reason, engine.Problem(codeUnread, at,
			"containerd reads no hosts.toml while registry.mirrors is set").
			Do("Add the mirror to registry.mirrors, or move those to hosts.toml files and remove them."))
	case configPath == "" && knowsRelease && readsDefaultRoots(p):
		return defaultRoots, engine.InTurn(), nil
	case configPath == "":
		return defaultRoots[:1], setRoot(defaultRoots[0]), nil
	case len(roots) == 1 || !p.PullsThroughTransfer():
		return roots, setRoot(""), nil
	case !knowsRelease:
		return roots, setRoot("", listIsUnread(p).Warning()), nil
	}
	f := listIsUnread(p)
	// Where the folders hold nothing yet, naming one changes no other pull.
	if len(filesIn(l, roots, "*"))+len(unseenAmong(l, roots)) == 0 {
		f = f.Fixed(setRoot(roots[0]))
	}
	return nil, nil, engine.Refuse(reason, f)
}

// mountedRoot is findRoots where the main file is not mounted. A caller that has mounted a
// usual folder for hosts.toml files is taken at its word that the daemon reads it.
func mountedRoot(l *engine.Launch, unknown error) ([]string, engine.Step, error) {
	for _, root := range append([]string{path.Join(path.Dir(l.MainFile), "certs.d")}, defaultRoots...) {
		if !rootfs.HidesMatches(l.Node, root+"/*") {
			caveat := engine.Unseen(l.MainFile, "it is unknown whether config_path has containerd read "+root)
			result := &engine.Result{Findings: []engine.Finding{caveat}}
			return []string{root}, func(*engine.Launch) (*engine.Result, error) { return result, nil }, nil
		}
	}
	return nil, nil, unknown
}

// setRoot returns the step that sets config_path. For "" the step only relies on the
// setting, which then stays even if the owner that wrote it is reverted.
func setRoot(root string, remarks ...engine.Finding) engine.Step {
	want := func(p *loading.Prediction) *tree.Node {
		if root == "" {
			return p.Settings()
		}
		return tree.Put(p.Settings(), schema.ConfigPathSetting[p.Layout], tree.NewString(root))
	}
	setting := schema.ConfigPathSetting[schema.ModelLayout]
	return func(l *engine.Launch) (*engine.Result, error) {
		l.Ask(setting)
		return loading.Want(want, [][]string{setting}, remarks)(l)
	}
}

// Dependents returns the files that the daemon reads because config_path has a value.
func Dependents(l *engine.Launch, key []string, value *tree.Node) []string {
	setting := schema.ConfigPathSetting[schema.ModelLayout]
	if !tree.HasSuffix(key, setting[len(setting)-2:]) || value.Str() == "" {
		return nil
	}
	roots := strings.Split(value.Str(), ":")
	return append(filesIn(l, roots, "*"), unseenAmong(l, roots)...)
}

// adviseOnConfigPath finds the hosts.toml files that config_path does not lead to.
func adviseOnConfigPath(p *loading.Prediction) []engine.Finding {
	configPath := p.Get(schema.ConfigPathSetting).Str()
	roots := strings.Split(cmp.Or(configPath, defaultRoots[0]), ":")
	files := filesIn(p.Launch, roots, fileName)
	if len(files) == 0 {
		return nil
	}
	var f engine.Finding
	switch {
	case len(roots) > 1 && p.PullsThroughTransfer():
		f = listIsUnread(p).Warning()
	case configPath == "" && !readsDefaultRoots(p):
		// nerdctl and "ctr --hosts-dir" read that folder too, so the files may be theirs.
		f = engine.Problem(codeUnread, tree.Position{File: p.MainFile},
			"config_path is unset, so the pulls of %s for pods read no hosts.toml", p.Title).
			Do("If the files are meant for pods, set registry.config_path to %q, and have no registry.mirrors.",
				roots[0]).Info()
	default:
		return nil
	}
	if p.Release == schema.AnyRelease {
		f = f.Info()
	}
	for _, name := range files {
		f.Related = append(f.Related, runtimeconfig.Position{File: name})
	}
	return []engine.Finding{f}
}

func listIsUnread(p *loading.Prediction) engine.Finding {
	return engine.Problem(codeUnread, tree.FirstPosition(declared(p, "registry", "config_path"), p.MainRoot()),
		"the transfer service of %s takes the list in config_path for one folder, so pulls read no hosts.toml",
		p.Title).Do("Name one folder, or set use_local_image_pull.")
}

// readsDefaultRoots reports whether pulls find hosts.toml files while config_path is unset.
func readsDefaultRoots(p *loading.Prediction) bool {
	return p.Follows(schema.HasDefaultHostsRoots) && !p.PullsThroughTransfer() && !hasEntries(p, "mirrors")
}

func hasEntries(p *loading.Prediction, table string) bool {
	return len(declared(p, "registry", table).Members()) > 0
}

// declared returns a setting of CRI that the files give, or nil.
func declared(p *loading.Prediction, setting ...string) *tree.Node {
	key := p.Layout.Path(append([]string{"cri"}, setting...)...)
	if key == nil {
		return nil
	}
	return p.Settings().Get(key...)
}
