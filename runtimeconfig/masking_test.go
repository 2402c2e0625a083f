package runtimeconfig_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A password in these tests is awkward characters between tracers, which occur in no
// other text and which no quoting changes. An output that has a tracer has leaked.
var (
	tracer  = regexp.MustCompile(`(?i)zqx|90417`)
	awkward = []string{
		`"`, `'`, " ", "@", "/", "#", `\`, ":", ",", "=", "?", "&", "%", "$", "[", "]", "{", "}", "<", ">", "|", "*", ";",
		".", "-", "!", "`", "(", ")", "\t", "\n", "\r", "\x01", "\x1b", "\x7f", "é", "密", "🔑", "\u00a0", "\u2028",
		`", `, `' `, `\"`, "://", "@a.b/",
	}
)

const (
	// Each test tries every awkward text alone, and then this many mixtures.
	mixtures = 30
	// A password goes to one place in so many. Set it to 1 for a thorough run.
	onePlaceIn = 6
)

func eachPassword(t *testing.T, test func(t *testing.T, password string, skip func() bool)) {
	random := rand.New(rand.NewPCG(1, 0))
	var passwords []string
	for i, text := range awkward {
		// Digits look like a port.
		passwords = append(passwords, []string{"zqx", "90417"}[i%2]+text+"zqx")
	}
	for range mixtures {
		var password string
		for range 2 + random.IntN(3) {
			for range random.IntN(3) {
				password += awkward[random.IntN(len(awkward))]
			}
			password += []string{"zqx", "90417"}[random.IntN(2)]
		}
		passwords = append(passwords, password+[]string{"", awkward[random.IntN(len(awkward))]}[random.IntN(2)])
	}
	skip := func() bool { return random.IntN(onePlaceIn) > 0 }
	for _, password := range passwords {
		t.Run(fmt.Sprintf("%+q", password), func(t *testing.T) { test(t, password, skip) })
	}
}

// assertMasked checks the text and the JSON of each output.
func assertMasked(t *testing.T, outputs ...any) {
	t.Helper()
	for _, output := range outputs {
		encoded, err := json.Marshal(output)
		require.NoError(t, err)
		for line := range strings.Lines(fmt.Sprintln(output) + string(encoded)) {
			if at := tracer.FindStringIndex(line); at != nil {
				t.Errorf("a %T shows the password: %q", output, line[max(0, at[0]-150):min(len(line), at[1]+80)])
				break
			}
		}
	}
}

// spellings returns ways to write s as a string. Some cannot hold every s.
func spellings(format runtimeconfig.Format, s string) []string {
	escaped := tree.Quote(s)
	switch format {
	case runtimeconfig.TOML:
		return []string{escaped, `""` + strings.ReplaceAll(escaped, `\n`, "\n") + `""`, "'" + s + "'", "'''\n" + s + "'''"}
	case runtimeconfig.YAML:
		block := "|-\n      " + strings.ReplaceAll(s, "\n", "\n      ")
		return []string{escaped, "'" + strings.ReplaceAll(s, "'", "''") + "'", s, block}
	}
	return []string{escaped, strings.NewReplacer("/", `\/`, "&", `\u0026`).Replace(escaped)}
}

// hiding is a place for a password: text around it, at one of a syntax's slots.
type hiding struct{ slot, text string }

var hidings = []hiding{
	{"item", "https://ci:%s@mirror.example"},
	{"item", "HTTP_PROXY=http://first.last@corp.example:%s@proxy:3128/"},
	{"item", "ci:x%s@proxy:3128"},
	{"item", "API_TOKEN=%s"},
	{"item", "--password=%s"},
	{"item", "login --password %s"},
	{"flag", "%s"},
	{"secret", "%s"},
	{"header", "%s"},
	{"key", "https://ci:%s@mirror.example"},
}

var syntaxes = []struct {
	file, comment string
	slots         map[string]string
}{
	{"f.toml", "# ", map[string]string{
		"item": "a = [%s]\n", "flag": "a = ['--token', %s]\n", "secret": "password = %s\n",
		"header": "[header]\nA = %s\n", "key": "[host.%s]\n[host.%[1]s.b]\n",
	}},
	{"f.json", "// ", map[string]string{
		"item": "{\"a\": [%s]}\n", "flag": "{\"a\": [\"--token\", %s]}\n", "secret": "{\"password\": %s}\n",
		"header": "{\"header\": {\"A\": %s}}\n", "key": "{\"host\": {%s: {}}}\n",
	}},
	{"f.yaml", "# ", map[string]string{
		"item": "a:\n  - %s\n", "flag": "a:\n  - --token\n  - %s\n", "secret": "password: %s\n",
		"header": "header: {A: %s}\n", "key": "host:\n  %s: {}\n",
	}},
}

// shown returns a file as a diff and a finding's excerpts show it.
func shown(t *testing.T, name, text string) string {
	t.Helper()
	plan, err := runtimeconfig.NewPlan(testnode.Files{}.FS(), "", func(draft *runtimeconfig.Draft) error {
		return draft.Write("/"+name, []byte(text), runtimeconfig.WriteOptions{})
	})
	require.NoError(t, err)
	findings := make(runtimeconfig.Findings, strings.Count(text, "\n"))
	for i := range findings {
		findings[i].Position = runtimeconfig.Position{File: "/" + name, Line: i + 1}
	}
	return plan.Diff() + findings.Describe(plan.After())
}

func TestDocumentsShowNoPassword(t *testing.T) {
	eachPassword(t, func(t *testing.T, password string, skip func() bool) {
		for _, syntax := range syntaxes {
			format := runtimeconfig.FormatOf(syntax.file)
			parse := func(text string) (*runtimeconfig.Document, error) {
				return runtimeconfig.Parse(syntax.file, []byte(text), format)
			}
			for _, hiding := range hidings {
				if skip() {
					continue
				}
				value := fmt.Sprintf(hiding.text, password)
				meant, err := parse(fmt.Sprintf(syntax.slots[hiding.slot], tree.Quote(value)))
				require.NoError(t, err)
				assertChangesMasked(t, meant)

				for _, spelling := range append(spellings(format, value), `"`+value+`"`) {
					text := fmt.Sprintf(syntax.slots[hiding.slot], spelling)
					doc, err := parse(text)
					isRight := err == nil && len(runtimeconfig.Diff(meant, doc)) == 0
					if isRight {
						assertMasked(t, shown(t, syntax.file, text))
					}
					// A file may be broken elsewhere, or by the password itself. In both
					// cases, only a line's end shows where the password ends.
					if strings.Contains(password, "\n") || (err == nil && !isRight) {
						continue
					}
					assertMasked(t, err, shown(t, syntax.file, "]\n"+text))
					if strings.Count(text, "\n") == 1 {
						assertMasked(t, shown(t, syntax.file, syntax.comment+text+string(meant.Bytes())))
					}
				}
			}
		}
	})
}

// assertChangesMasked checks what can be said about doc's values.
func assertChangesMasked(t *testing.T, doc *runtimeconfig.Document) {
	t.Helper()
	other, err := runtimeconfig.Parse("other", []byte(`{"a": 1, "password": 1, "header": {"A": 1}, "host": {}}`), runtimeconfig.JSON)
	require.NoError(t, err)
	empty, err := runtimeconfig.Parse("empty", nil, runtimeconfig.JSON)
	require.NoError(t, err)
	changes := runtimeconfig.Diff(other, doc)
	_, conflicts, err := runtimeconfig.Merge3(empty, other, doc)
	require.NoError(t, err)
	assertMasked(t, doc.Get(nil).String(), changes, conflicts)
	for _, change := range changes {
		_, err := doc.Patch(change)
		require.Error(t, err)
		_, cannotHold := doc.Set(change.Path, func() {})
		require.Error(t, cannotHold)
		assertMasked(t, err, cannotHold)
	}
}

// In these nodes URL, VARIABLE and PASSWORD stand for quoted strings that hold the
// password, and RAW for the URL as it is.
var nodesWithPasswords = []struct {
	daemon runtimeconfig.Daemon
	file   string
	texts  []string
}{
	{containerd.Daemon{Release: "1.7.35"}, "/etc/containerd/config.toml", []string{
		"version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\n" +
			"mirrors.'docker.io'.endpoint = [URL]\nmirrors.URL.endpoint = [URL]\n" +
			"configs.URL.auth = {password = PASSWORD, pasword = PASSWORD}\nheaders.A = [PASSWORD]\n" +
			"[stream_processors.a]\nenv = [VARIABLE]\nargs = ['--token', PASSWORD]\n",
		"version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\nconfig_path = '/a'\nmirrors.URL.endpoint = [URL]\n",
		"version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry.mirrors.URL]\nendpoint = URL\n",
		"version = 2\nURL = 1\nURL = 2\n",
	}},
	{containerd.Daemon{Release: "2.2.0"}, "/etc/containerd/config.toml", []string{
		"version = 3\n[plugins.'io.containerd.grpc.v1.cri'.registry]\nmirrors.URL.endpoint = [URL]\n",
		"version = 3\n[plugins.'io.containerd.cri.v1.images'.registry]\nconfigs.URL.auth.password = PASSWORD\n",
	}},
	{docker.Daemon{Release: "28.5.2"}, "/etc/docker/daemon.json", []string{
		`{"proxies": {"http-proxy": URL}, "log-driver": "splunk", "log-opts": {"splunk-token": PASSWORD}}`,
		`{"registry-mirrors": [URL]}`, `{"insecure-registries": [URL]}`, `{"hosts": [URL]}`, `{"proxies": URL}`,
		`{"exec-opts": [VARIABLE], "labels": [VARIABLE]}`, `{"dns": [VARIABLE]}`,
		`{URL: 1}`, `{"log-opts": {URL: "a"}}`, `{"builder": {URL: 1}}`,
		`{"runtimes": {"a": {"path": "/usr/bin/crun", "runtimeArgs": ["--token", PASSWORD, VARIABLE]}}}`,
	}},
	{docker.Daemon{Release: "28.5.2", Args: []string{"--http-proxy=RAW"}}, "/etc/docker/daemon.json", []string{
		`{}`, `{"proxies": {"http-proxy": URL}}`,
	}},
	{docker.Daemon{Release: "28.5.2", Args: []string{"--registry-mirror", "RAW"}}, "/etc/docker/daemon.json", []string{`{}`}},
	{crio.Daemon{Release: "1.33.2"}, "/etc/crio/crio.conf", []string{
		"[crio.runtime]\ndefault_env = [VARIABLE, URL]\nconmon_env = [VARIABLE]\npassword = PASSWORD\nURL = 1\n",
		"[crio.runtime]\ndefault_env = VARIABLE\n", "[crio.runtime]\ndefault_ulimits = [VARIABLE]\n",
		"[crio.image]\npause_image = URL\ninsecure_registries = [URL]\n", "[crio.runtime]\nlog_level = URL\n",
	}},
}

func TestDaemonsShowNoPassword(t *testing.T) {
	eachPassword(t, func(t *testing.T, password string, skip func() bool) {
		url := "https://ci:" + password + "@mirror.example"
		fill := strings.NewReplacer("RAW", url, "URL", tree.Quote(url),
			"VARIABLE", tree.Quote("API_TOKEN="+password), "PASSWORD", tree.Quote(password)).Replace
		for _, row := range nodesWithPasswords {
			daemon := row.daemon
			if d, ok := daemon.(docker.Daemon); ok && d.Args != nil {
				d.Args = strings.Split(fill(strings.Join(d.Args, "\x00")), "\x00")
				daemon = d
			}
			for _, text := range row.texts {
				if skip() {
					continue
				}
				node := testnode.Files{row.file: fill(text), "/usr/bin/crun": "#!/bin/sh\n"}.FS()
				effective, err := daemon.Inspect(node)
				require.NoError(t, err)
				assertMasked(t, effective, effective.Findings.Describe(node), effective.Compare(&runtimeconfig.Effective{}))
				for _, edit := range []runtimeconfig.Edit{daemon.Ensure(addCrun), effective.Findings.Fix()} {
					plan, err := runtimeconfig.NewPlan(node, "", edit)
					assertPlanMasked(t, plan, err)
				}
			}
		}
	})
}

func assertPlanMasked(t *testing.T, plan *runtimeconfig.Plan, err error) {
	t.Helper()
	if assertMasked(t, err); err == nil {
		assertMasked(t, plan.Diff(), plan.Findings(), plan.Findings().Describe(plan.After()))
	}
}

func TestHostsShowNoPassword(t *testing.T) {
	eachPassword(t, func(t *testing.T, password string, skip func() bool) {
		url := "https://ci:" + password + "@mirror.example"
		existing := fmt.Sprintf("server = %s\n[host.%[1]s]\n[host.%[1]s.header]\nA = %s\n", tree.Quote(url), tree.Quote(password))
		for _, text := range []string{"", existing, "host." + tree.Quote(url) + ".ca = 1\n"} {
			node := testnode.Files{"/etc/containerd/certs.d/docker.io/hosts.toml": text}.FS()
			for _, change := range []func(*containerd.Hosts){
				func(h *containerd.Hosts) { h.Prefer(url) },
				func(h *containerd.Hosts) { h.Remove(url); h.Server.URL = "" },
				func(h *containerd.Hosts) { h.Mirror("b.example").Header = map[string][]string{"B": {password}} },
			} {
				if skip() {
					continue
				}
				edit := containerd.Daemon{Release: "2.2.0"}.ConfigureHosts("docker.io", func(h *containerd.Hosts) error {
					change(h)
					return nil
				})
				plan, err := runtimeconfig.NewPlan(node, "", edit)
				assertPlanMasked(t, plan, err)
			}
		}
	})
}

func TestHealthyTextIsShown(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0a", 32)
	for _, value := range []string{
		"registry.k8s.io/pause:3.10" + digest, "localhost:5000/pause" + digest, "pause:3.10" + digest,
		"docker://registry:5000/pause" + digest, "https://registry.example:5000/v2/pause" + digest,
		"unix://@containerd", "unix:///run/user@1000/a.sock", "https://example.com/@ops", "http://[::1]:5000/a@b",
		"ops@example.com", "mailto:ops@example.com", "contact: ops@example.com", "getty@tty1.service",
		"-H tcp://host.example:2375 --label owner=ops@example.com", "PASSWORD_FILE=/a", "use_token=true",
	} {
		for _, syntax := range syntaxes {
			text := fmt.Sprintf(syntax.slots["item"], tree.Quote(value))
			for _, file := range []string{text, "]\n" + text, syntax.comment + value + "\n" + text} {
				assert.NotContains(t, shown(t, syntax.file, file), "redacted")
			}
		}
	}
}

func TestABadPathShowsNoPassword(t *testing.T) {
	eachPassword(t, func(t *testing.T, password string, _ func() bool) {
		url := "https://ci:" + password + "@mirror.example"
		for _, text := range []string{
			"host." + url, `host."` + url + `"]`, "host.'" + url + "']", "host." + tree.Quote(url) + "]",
			`host."` + url + `\q"`, "password=" + password,
		} {
			_, err := runtimeconfig.ParsePath(text)
			require.Error(t, err)
			assertMasked(t, err)
		}
	})
}

// Docker's findings quote these words with no key beside them.
func TestAStrayDockerArgumentShowsNoPassword(t *testing.T) {
	eachPassword(t, func(t *testing.T, password string, _ func() bool) {
		url := "https://ci:" + password + "@mirror.example"
		for _, args := range [][]string{
			{url}, {`"` + url + `"`}, {"ci:x" + password + "@proxy:3128"}, {"API_TOKEN=" + password}, {"--mtu", url},
		} {
			effective, err := docker.Daemon{Release: "28.5.2", Args: args}.Inspect(testnode.Files{}.FS())
			require.NoError(t, err)
			require.NotEmpty(t, effective.Findings.Errors())
			assertMasked(t, effective.Findings)
		}
	})
}
