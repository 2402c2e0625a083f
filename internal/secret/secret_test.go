package secret_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
)

// In these tests, what stands between « and » is secret, and all else must stay.
func plainAndMasked(marked string) (plain, masked string) {
	for rest := marked; rest != ""; {
		var open, hidden string
		open, rest, _ = strings.Cut(rest, "«")
		hidden, rest, _ = strings.Cut(rest, "»")
		if plain, masked = plain+open+hidden, masked+open; hidden != "" {
			masked += secret.Mask + strings.Repeat("\n", strings.Count(hidden, "\n"))
		}
	}
	return plain, masked
}

func TestText(t *testing.T) {
	for _, marked := range []string{
		`http://«me:a/b@c'd»@proxy:3128`, `"http://«me:two words»@proxy"`, `https://«token»@host/x`, `a,«me:p@ss»@proxy:3128,b`,
		`https://host/x?token=«a»`, `--log-opt splunk-token=«a&b» --debug`, `--password «a» --debug`, `"--password", "«a»"`,
		`["API_TOKEN=«a b»", "B=2"]`, `DB_PASS=«a» DOCKER_AUTH=«b»`, `identitytoken = "«a\"b»", c = 1`,
		`sent Authorization: «Token a» twice`, `# Authorization = [«"Basic a", "b"»]`, `# password: «two words»`, `# the old password: «a»`,
		`"https://«me:a\" b»@proxy" is not ops@example.com`, `"\"token\":\"«a\\\" b»\""`, `https://«me:a.token=b@host»`,
		`token=<redacted> password=«a»`, `http://«me:a»@one http://«me:b»@two`, `"«me:a/ b»@proxy:3128"`,
		`DB_PW=«a» OTEL_EXPORTER_OTLP_TRACES_HEADERS=«team=b»`, `"psk": "«a»"`,

		`pause:3.9@sha256:abcd`, `localhost:5000/pause@sha256:abcd`, `unix://@containerd`, `see mailto:ops@example.com`,
		`"a":"http://proxy:3128","b":"x@y"`, `cannot fetch token: connection refused`, `configs.x.auth: unknown key`,
		`use_token = true`, `password = ""`, `password_file = /a`, `"authorization-plugins": ["a"]`, `bypass=1`,
	} {
		plain, masked := plainAndMasked(marked)
		assert.Equal(t, masked, secret.Text(plain))
		assert.Equal(t, masked, secret.Text(masked))
	}
}

func TestFile(t *testing.T) {
	for name, marked := range map[string]string{
		"one-line.json": `{"token":"«a»","args":["--password","«a»","b"],"env":["A_TOKEN=«a b»","B=2"],"auth":{"user":"me","pasword":"«a»"}}`,
		"repeated.json": `{"token": "«a»", "token": "«b»"} "password": «"c"»`,
		"hosts.toml":    "[host.'https://«me:a»@x']\nuse_token = true\n[host.y.header]\n# Old = «'a'»\nNew = \"«a»\"\n[host.z]\nca = 'b'\n",
		"two.yaml":      "authorization:\n  mode: Webhook\nenv:\n- A_TOKEN=«a b» # token=«c»\n---\npassword: «>»\n  «a\n  b»",
		"kubelet.yaml":  "staticPodURLHeader:\n  X-Site: [\"«a»\"]\n",
		"broken.toml":   "[host.x]\nheader = {«A = 'a'»}\nheader.B = «'b'»\n[host.y.header]\nC = «[»\n  «'c',»\n]\n[z]\nauth = [«\n'd'»]\nkept = 1\nbroken",
		"broken.json":   "{\"password\":\n \"«a»\",\n \"header\": {«\"X\": \"b\"»},,\n \"token\": «a b»\n}",
	} {
		plain, want := plainAndMasked(marked)
		_, masked := secret.File(name, []byte(plain))
		assert.Equal(t, want, masked, name)
	}
}

func TestEscapesHideNoSecret(t *testing.T) {
	_, masked := secret.File("a.json", []byte(`{"proxy": "http:\/\/me:a\u0040proxy"}`))
	assert.Equal(t, `{"proxy": "http://<redacted>@proxy"}`, masked)
}

func TestRedact(t *testing.T) {
	plain, masked := plainAndMasked(`{"http://«me:a»@x":{"header":{"A":["«a»"]}},"args":["--token","«a»","--v"],"env":["PWD_DIR=/","A_SECRET=«a\"b»"]}`)
	doc := document.Guess("a.json", []byte(plain))
	assert.Equal(t, masked, secret.Redact(nil, doc.Root()).JSON())
}

func TestErrorsHideTheUserinfoOfKeys(t *testing.T) {
	_, err := document.Guess("a.toml", []byte("'http://me:a@x' = 1")).Root().With([]string{"http://me:a@x", "b"}, document.Guess("b.toml", nil).Root())
	require.EqualError(t, err, `a.toml:1:1: cannot set "http://<redacted>@x".b: "http://<redacted>@x" is an integer, not a table`)
}

func TestLargeUnparsedTextIsMaskedWholeIfItMayHoldASecret(t *testing.T) {
	filler := strings.Repeat("x", 4<<20) + "\n"
	_, masked := secret.File("a.txt", []byte(filler+"token = hunter2\n"))
	assert.True(t, masked == secret.Mask+"\n\n")
	_, masked = secret.File("a.txt", []byte(filler))
	assert.True(t, masked == filler)
}
