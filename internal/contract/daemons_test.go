package contract

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// row is one daemon, and its spelling of each situation that the contract covers.
type row struct {
	runtimeconfig.Daemon
	// tooOld and tooNew are releases whose rules are not known.
	tooOld, tooNew string
	// newest is the last one whose rules are.
	newest string
	// mainFile is the path of the main file, and program that of the daemon.
	mainFile, program string
	// configFlag names another main file.
	configFlag string

	// These are texts of the main file.
	healthy, badSyntax, wrongType, deprecated, undefinedDefault string
	// brokenRuntime has an error with which the daemon still runs. Docker exits on all such files.
	brokenRuntime string
	// misspelt has a harmless key with a typing error, and corrected is the same without it.
	misspelt, corrected string
	// risky are faulty files that only a person may correct, by what is at stake.
	risky map[string]fault

	// tuned gives the runtime "a" an option with the path "/tuned".
	tuned runtimeconfig.Runtime
	// move takes the owners' settings to other files. It is nil if the daemon reads only one.
	move func(testnode.Files)

	// rawKey is a setting that takes any text, in some other layout than the release's if there is one.
	rawKey runtimeconfig.Path
	// dropIn is a file that the daemon could read after its main one, or "".
	dropIn string
	// isCommand is set for one that has no service, and needs no restart.
	isCommand bool
	// hasPods is set if the daemon has a pause image, and hasCRI if those pods have CNI and annotations.
	hasPods, hasCRI bool
	// lacksNRI is set if no release has it.
	lacksNRI bool

	// setText sets a harmless setting through Configure, to any text that looks like a path.
	setText func(text string) runtimeconfig.Edit
	// addItem adds to a list through Configure, unless the list has the item.
	addItem func(item string) runtimeconfig.Edit
	// configure calls Configure with a function that passes the Config on to change.
	configure func(change func(config any) error) runtimeconfig.Edit
	// configureNil is Configure(nil).
	configureNil runtimeconfig.Edit
	// setSecret has a password written, by each way that the daemon has.
	setSecret map[string]func(password string) runtimeconfig.Edit
}

// fault is the text of the main file, and the daemon's flags.
type fault struct{ text, flags string }

var daemons = []row{containerdRow(), dockerRow(), crioRow(), podmanRow()}

func containerdRow() row {
	daemon := containerd.Daemon{Release: "1.7.35"}
	const cri = "version = 2\n[plugins.'io.containerd.grpc.v1.cri'"
	const runc = ".containerd.runtimes.runc]\nruntime_type = 'io.containerd.runc.v2'\n"
	set := func(change func(*containerd.Config)) runtimeconfig.Edit { return daemon.Configure(infallible(change)) }
	return row{
		Daemon: daemon, tooOld: "1.4.0", tooNew: "9.0.0", newest: "2.4.2",
		mainFile: "/etc/containerd/config.toml", program: "/usr/bin/containerd", configFlag: "--config",
		rawKey: runtimeconfig.Path{"plugins", "io.containerd.cri.v1.runtime", "cni", "conf_template"},
		dropIn: "/etc/containerd/conf.d/50-ours.toml", hasPods: true, hasCRI: true,

		healthy:          "# Ours.\n" + cri + ".registry]\nconfig_path = '/etc/containerd/certs.d'\n",
		badSyntax:        "version = 2\nroot = \n",
		wrongType:        "version = 2\nplugins = 1\n",
		deprecated:       cri + ".registry.mirrors.a]\nendpoint = ['https://a']\n",
		undefinedDefault: cri + ".containerd]\ndefault_runtime_name = 'absent'\n",
		brokenRuntime:    cri + runc + "[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.untyped]\n",
		misspelt:         "version = 2\n[debug]\nlevle = 'debug'\n",
		corrected:        "version = 2\n[debug]\nlevel = 'debug'\n",
		risky: map[string]fault{
			"the image store":                    {text: "version = 2\nroott = '/srv/old'\n"},
			"the snapshotter":                    {text: "version = 2\n[plugins.cri.containerd]\nsnapshotter = 'native'\n"},
			"a listener":                         {text: "version = 2\n[grpc]\ntcp_adress = '0.0.0.0:1234'\n"},
			"a stream server":                    {text: cri + "]\nstream_server_adress = '0.0.0.0'\n"},
			"TLS":                                {text: "version = 2\n[grpc]\ntcp_tls_cer = '/a.pem'\n"},
			"the socket's user":                  {text: "version = 2\n[grpc]\ngid = '1000'\n"},
			"a password":                         {text: cri + ".registry.configs.a.auth]\npasword = 'a'\n"},
			"AppArmor":                           {text: cri + "]\ndisable_apparmorr = true\n"},
			"CRI on the network":                 {text: "disabled_plugins = ['cri']\n[plugins.cri]\nstream_server_address = '0.0.0.0'\n"},
			"CRI over TCP":                       {text: "disabled_plugins = ['cri']\n[plugins.cri]\ndisable_tcp_service = false\n"},
			"the snapshotter in use":             {text: "version = 2\ndisabled_plugins = ['overlayfs']\n"},
			"a file on another disk":             {text: "version = 2\nimports = ['/mnt/site/containerd.toml']\n"},
			"the default":                        {text: cri + ".containerd]\ndefault_runtime_nam = 'other'\n"},
			"hosts' TLS":                         {text: cri + ".registry]\nconfig_pth = '/etc/containerd/certs.d'\n"},
			"user mapping":                       {text: cri + runc + "base_runtime_spc = '/opt/a'\n"},
			"a runtime's store":                  {text: cri + runc + "snapshoter = 'native'\n"},
			"a runtime's state, while CRI fails": {text: cri + runc + "runtime_root = '/run/old'\n"},
		},

		tuned: runtimeconfig.Runtime{Name: "a", Options: map[string]any{"Root": "/tuned"}},
		move: func(files testnode.Files) {
			files["/etc/containerd/site.toml"] = files["/etc/containerd/config.toml"]
			files["/etc/containerd/config.toml"] = "version = 2\nimports = ['site.toml']\n"
		},

		setText: func(text string) runtimeconfig.Edit {
			return set(func(c *containerd.Config) { c.CRI.CNI.ConfDir = text })
		},
		addItem: func(item string) runtimeconfig.Edit {
			return set(func(c *containerd.Config) {
				c.DisabledPlugins = withItem(c.DisabledPlugins, "io.containerd.a.v1."+item)
			})
		},
		configure: func(change func(any) error) runtimeconfig.Edit {
			return daemon.Configure(func(c *containerd.Config) error { c.CRI.Runtime("runc"); return change(c) })
		},
		configureNil: daemon.Configure(nil),
		setSecret: map[string]func(string) runtimeconfig.Edit{
			"config.toml": func(password string) runtimeconfig.Edit {
				return set(func(c *containerd.Config) {
					c.CRI.Registry.Configs["a"] = containerd.RegistryConfig{Auth: containerd.RegistryAuth{Password: password}}
				})
			},
			"hosts.toml": func(password string) runtimeconfig.Edit {
				return daemon.ConfigureHosts("docker.io", infallible(func(h *containerd.Hosts) {
					h.Mirror("https://a").Header["Authorization"] = []string{password}
				}))
			},
		},
	}
}

func dockerRow() row {
	daemon := docker.Daemon{Release: "28.5.2"}
	set := func(change func(*docker.Config)) runtimeconfig.Edit { return daemon.Configure(infallible(change)) }
	return row{
		Daemon: daemon, tooOld: "18.9.0", tooNew: "99.0.0", newest: "29.7.2",
		mainFile: "/etc/docker/daemon.json", program: "/usr/bin/dockerd", configFlag: "--config-file",
		rawKey: runtimeconfig.Path{"swarm-default-advertise-addr"},

		healthy:          "{\n\t\"debug\": true\n}",
		badSyntax:        "{\n\"debug\" true}",
		wrongType:        "{\n\"runtimes\": 1}",
		deprecated:       `{"host-gateway-ip": "10.0.0.1"}`,
		undefinedDefault: `{"default-runtime": "absent"}`,
		misspelt:         `{"log_level": "debug"}`,
		corrected:        `{"log-level": "debug"}`,
		risky: map[string]fault{
			"the image store":      {`{"data-root": "/srv/docker"}`, "--data-root /var/lib/docker"},
			"a misspelt store":     {text: `{"data_root": "/srv/docker"}`},
			"the storage driver":   {`{"storage-driver": "vfs"}`, "-s overlay2"},
			"the snapshotter":      {`{"features": {"containerd-snapshotter": true}}`, "--feature cdi"},
			"a listener":           {`{"hosts": ["tcp://127.0.0.1:2375"]}`, "-H fd://"},
			"the metrics listener": {`{"metrics-addr": "127.0.0.1:9323"}`, "--metrics-addr 0.0.0.0:9323"},
			"TLS":                  {`{"tlsverify": true}`, "--tlsverify=false"},
			"authorization":        {`{"authorization-plugins": ["a"]}`, "--authorization-plugin b"},
			"the socket's group":   {`{"group": "root"}`, "-G users"},
			"a proxy's login":      {`{"proxies": {"https-proxy": "http://a:1@proxy"}}`, "--https-proxy http://b:2@proxy"},
			"a mirror's scheme":    {`{"registry-mirrors": ["https://a"]}`, "--registry-mirror http://a"},
			"user mapping":         {`{"userns-remap": "default"}`, "--userns-remap other"},
		},

		tuned: runtimeconfig.Runtime{Name: "a", Args: []string{"--root", "/tuned"}},

		setText: func(text string) runtimeconfig.Edit { return set(func(c *docker.Config) { c.InitPath = text }) },
		addItem: func(item string) runtimeconfig.Edit {
			return set(func(c *docker.Config) { c.AddMirror("https://" + item) })
		},
		configure: func(change func(any) error) runtimeconfig.Edit {
			return daemon.Configure(func(c *docker.Config) error { c.Runtime("a").Path = "/opt/a"; return change(c) })
		},
		configureNil: daemon.Configure(nil),
		setSecret: map[string]func(string) runtimeconfig.Edit{
			"daemon.json": func(password string) runtimeconfig.Edit {
				return set(func(c *docker.Config) { c.Proxies.HTTP = "http://me:" + password + "@proxy" })
			},
		},
	}
}

func crioRow() row {
	daemon := crio.Daemon{Release: "1.33.0"}
	set := func(change func(*crio.Config)) runtimeconfig.Edit { return daemon.Configure(infallible(change)) }
	return row{
		Daemon: daemon, tooOld: "1.20.0", tooNew: "1.99.0", newest: "1.37.0",
		mainFile: "/etc/crio/crio.conf", program: "/usr/bin/crio", configFlag: "--config",
		rawKey: runtimeconfig.Path{"crio", "runtime", "log_filter"},
		dropIn: "/etc/crio/crio.conf.d/50-ours.conf", hasPods: true, hasCRI: true,

		healthy:          "# Ours.\n[crio.runtime]\nlog_level = 'debug'\ndefault_env = []\n",
		badSyntax:        "[crio]\nroot = \n",
		wrongType:        "[crio]\nruntime = 1\n",
		deprecated:       "[crio.network]\nplugin_dir = '/opt/cni/bin'\n",
		undefinedDefault: "[crio.runtime]\ndefault_runtime = 'absent'\n",
		brokenRuntime:    "[crio.runtime.runtimes.a]\nruntime_path = '/opt/a'\nruntime_type = 'nonesuch'\n",
		misspelt:         "[crio.runtime]\nlog_levle = 'debug'\n",
		corrected:        "[crio.runtime]\nlog_level = 'debug'\n",
		risky: map[string]fault{
			"the image store":    {text: "[crio]\nroott = '/srv/old'\n"},
			"the storage driver": {text: "[crio]\nstorage_drivr = 'vfs'\n"},
			"a listener":         {text: "[crio.metrics]\nenable_metric = true\n"},
			"the socket":         {text: "[crio.api]\nlistn = '/run/other.sock'\n"},
			"TLS":                {text: "[crio.api]\nstream_tls_cer = '/a.pem'\n"},
			"credentials":        {text: "[crio.image]\nglobal_auth_fil = '/auth.json'\n"},
			"user mapping":       {text: "[crio.runtime]\nuid_mapings = '0:100000:65536'\n"},
			"devices":            {text: "[crio.runtime]\nallowed_device = ['/dev/sda']\n"},
			"the default":        {text: "[crio.runtime]\ndefault_runtim = 'other'\n"},
		},

		tuned: runtimeconfig.Runtime{Name: "a", Options: map[string]any{"runtime_root": "/tuned"}},
		move:  renameDropIns,

		setText: func(text string) runtimeconfig.Edit { return set(func(c *crio.Config) { c.Network.NetworkDir = text }) },
		addItem: func(item string) runtimeconfig.Edit {
			return set(func(c *crio.Config) { c.Image.PinnedImages = withItem(c.Image.PinnedImages, item) })
		},
		configure: func(change func(any) error) runtimeconfig.Edit {
			return daemon.Configure(func(c *crio.Config) error { c.Runtime.Handler("a").RuntimePath = "/opt/a"; return change(c) })
		},
		configureNil: daemon.Configure(nil),
		setSecret: map[string]func(string) runtimeconfig.Edit{
			"crio.conf": func(password string) runtimeconfig.Edit {
				return set(func(c *crio.Config) { c.Runtime.DefaultEnv = []string{"API_TOKEN=" + password} })
			},
		},
	}
}

func podmanRow() row {
	daemon := podman.Daemon{Release: "5.7.0"}
	set := func(change func(*podman.Config)) runtimeconfig.Edit { return daemon.Configure(infallible(change)) }
	return row{
		Daemon: daemon, tooOld: "3.4.4", tooNew: "99.0.0", newest: "5.8.2",
		mainFile: "/etc/containers/containers.conf", program: "/usr/bin/podman", configFlag: "CONTAINERS_CONF",
		isCommand: true, hasPods: true, lacksNRI: true,
		rawKey: runtimeconfig.Path{"containers", "log_tag"}, dropIn: "/etc/containers/containers.conf.d/50-ours.conf",

		healthy:          "# Ours.\n[containers]\ninit = true\n",
		badSyntax:        "[engine]\nruntime = \n",
		wrongType:        "[engine]\nruntime = 1\n",
		deprecated:       "[engine]\nruntime_path = ['/opt/a']\n",
		undefinedDefault: "[engine]\nruntime = 'absent'\n",
		misspelt:         "[engine]\nstop_timeot = 1\n",
		corrected:        "[engine]\nstop_timeout = 1\n",
		risky: map[string]fault{
			"the database":  {text: "[engine]\nstatic_dri = '/srv/old'\n"},
			"the volumes":   {text: "[engine]\nvolume_pth = '/srv/old'\n"},
			"the default":   {text: "[engine]\nruntme = 'runc'\n"},
			"user mapping":  {text: "[containers]\nusernss = 'auto'\n"},
			"a whole table": {text: "[containrs]\nprivileged = true\n"},
		},

		tuned: runtimeconfig.Runtime{Name: "a", Args: []string{"--root=/tuned"}},
		move: func(files testnode.Files) {
			const ours = "/etc/containers/containers.conf.d/99-runtimeconfig.conf"
			if text, exists := files[ours]; exists {
				files["/etc/containers/containers.conf.d/site.conf"] = text
				delete(files, ours)
			}
		},

		setText: func(text string) runtimeconfig.Edit {
			return set(func(c *podman.Config) { c.Containers.InitPath = text })
		},
		addItem: func(item string) runtimeconfig.Edit {
			return set(func(c *podman.Config) { c.Containers.DNSOptions = withItem(c.Containers.DNSOptions, item) })
		},
		configure: func(change func(any) error) runtimeconfig.Edit {
			return daemon.Configure(func(c *podman.Config) error { return change(c) })
		},
		configureNil: daemon.Configure(nil),
		setSecret: map[string]func(string) runtimeconfig.Edit{
			"containers.conf": func(password string) runtimeconfig.Edit {
				return set(func(c *podman.Config) { c.Containers.Env = []string{"https_proxy=http://me:" + password + "@proxy"} })
			},
		},
	}
}

func eachDaemon(t *testing.T, test func(*testing.T, row)) {
	for _, r := range daemons {
		t.Run(string(r.Name()), func(t *testing.T) { test(t, r) })
	}
}

// programs is a node that has every program that the tests name, and no configuration.
var programs = testnode.Files{
	"/usr/bin/runc": "#!", "/usr/bin/crun": "#!", "/usr/bin/conmon": "#!", "/opt/a": "#!", "/opt/b": "#!",
}

// node returns a node whose main file has this text.
func (r row) node(text string) testnode.Files {
	files := maps.Clone(programs)
	files[r.mainFile] = text
	return files
}

// withService returns files with a unit that has this ExecStart.
func (r row) withService(files testnode.Files, command string) testnode.Files {
	files[r.unit()] = "[Service]\nExecStart=" + command + "\n"
	return files
}

// withMainFile returns files whose service or environment names another main file.
func (r row) withMainFile(files testnode.Files, name string) testnode.Files {
	if r.isCommand {
		files["/etc/environment"] = r.configFlag + "=" + name + "\n"
		return files
	}
	files[r.program] = "#!"
	return r.withService(files, r.program+" "+r.configFlag+" "+name)
}

func (r row) unit() string { return "/lib/systemd/system/" + string(r.Name()) + ".service" }

func (r row) inspect(t *testing.T, files testnode.Files) *runtimeconfig.Effective {
	t.Helper()
	loaded, err := r.Inspect(files.FS())
	require.NoError(t, err)
	return loaded
}

func plan(t *testing.T, files testnode.Files, owner string, edits ...runtimeconfig.Edit) *runtimeconfig.Plan {
	t.Helper()
	p, err := runtimeconfig.NewPlan(files.FS(), owner, edits...)
	require.NoError(t, err)
	return p
}

func apply(t *testing.T, files testnode.Files, owner string, edits ...runtimeconfig.Edit) testnode.Files {
	t.Helper()
	return testnode.Read(t, plan(t, files, owner, edits...).After())
}

// refusal returns the kinds of the findings with which an edit is refused.
func refusal(t *testing.T, files testnode.Files, owner string, edit runtimeconfig.Edit) []runtimeconfig.Kind {
	t.Helper()
	_, err := runtimeconfig.NewPlan(files.FS(), owner, edit)
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(t, err, &refused)
	var kinds []runtimeconfig.Kind
	for _, f := range refused.Findings {
		require.NotEmpty(t, f.Remedy, "a refusal says how to go on: %s", f)
		kinds = append(kinds, f.Code.Kind())
	}
	return kinds
}

// severities returns how severe the findings of one kind are.
func severities(findings runtimeconfig.Findings, kind runtimeconfig.Kind) (found []runtimeconfig.Severity) {
	for _, f := range findings {
		if f.Code.Kind() == kind && !slices.Contains(found, f.Severity) {
			found = append(found, f.Severity)
		}
	}
	return found
}

func adding(name string) runtimeconfig.Intent {
	return runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: name, Binary: "/opt/" + name}}}
}

func infallible[C any](change func(*C)) func(*C) error {
	return func(config *C) error {
		change(config)
		return nil
	}
}

func withItem(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
