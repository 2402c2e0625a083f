package service_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const (
	vendor = "/usr/lib/systemd/system/docker.service"
	local  = "/etc/systemd/system/docker.service"
	start  = "[Service]\nExecStart=/usr/bin/dockerd "
)

func read(t *testing.T, files testnode.Files) *service.Command {
	t.Helper()
	command, err := service.Read(files.FS(), "docker", "dockerd")
	require.NoError(t, err)
	require.NotNil(t, command)
	return command
}

// joined returns the words with bars between them.
func joined(words []service.Word) string {
	var texts []string
	for _, word := range words {
		texts = append(texts, word.Text)
	}
	return strings.Join(texts, "|")
}

func TestUnitText(t *testing.T) {
	for unit, want := range map[string]string{
		start + `a "b c" --d='e f' \x41\s%n 100%% # g`:                     "a|b c|--d=e f|A docker.service|100%|#|g",
		start + "a \\\n# b \\\n ; c\n d\\\n\n e":                           "a|d",
		start + `a \; b\.c`:                                                `a|;|b\.c`,
		"\ufeff[Service]\r\nExecStart = dockerd a \\\r\n b\r\n":            "a|b",
		start + "$A \"$A\" ${A} -${A}-\nEnvironment=\"A=x 'y z'\"":         "x|y z|x|y z|x 'y z'|-x 'y z'-",
		start + "$U ${U} --a=$A ${A:-d} $A/z $$A\nEnvironment=A=x":         "|--a=$A|${A:-d}|$A",
		start + "$O\nEnvironment=O=--a --b":                                "--a",
		start + "$A $B\nEnvironment=A=1\nEnvironment=\nEnvironment=B=2":    "2",
		start + "$A $B\nEnvironment=A=1 B=2\nUnsetEnvironment=A B=3":       "2",
		start + "a\nExecStart=\nExecStart=-@/usr/bin/dockerd name b":       "b",
		"[Service]\nExecStart=:dockerd $A\n[Unit]\nExecStart=/bin/ignored": "$A",
	} {
		command := read(t, testnode.Files{vendor: unit})
		assert.Equal(t, want, joined(command.Args), unit)
		assert.Empty(t, command.Doubts, unit)
	}
}

func TestEnvironmentFiles(t *testing.T) {
	for file, want := range map[string]string{
		"A=1\nA = 2 3 \n":              "2 3",
		"B=1\nA=\"$B x\"":              "$B x",
		"export A=1":                   "unit",
		"A=1 # note":                   "1 # note",
		"A=\"1\n2\" '3'\r\n":           "1\n23",
		"A=1\\\n2":                     "12",
		`A="\"\n"`:                     `"\n`,
		"# A=1\n; A=2\n# caf\xe9\nA=3": "3",
		"\ufeffA=1":                    "unit",
	} {
		command := read(t, testnode.Files{
			vendor:              start + "${A}\nEnvironmentFile=/etc/env.d/*\nEnvironmentFile=-/etc/absent\nEnvironment=A=unit",
			"/etc/env.d/docker": file, "/etc/env.d/.hidden": "A=hidden",
		})
		assert.Equal(t, want, joined(command.Args), file)
		assert.Empty(t, command.Doubts, file)
	}
}

func TestDropIns(t *testing.T) {
	set := func(assignments string) string { return "[Service]\nEnvironment=" + assignments }
	command := read(t, testnode.Files{
		vendor:                                          start + "vendor",
		local:                                           start + "$A $B $C $D $E",
		vendor + ".d/10-hidden.conf":                    set("E=hidden"),
		local + ".d/10-hidden.conf":                     set("A=etc B=etc"),
		vendor + ".d/20-later.conf":                     set("B=later"),
		vendor + ".d/30.conf":                           set("E=masked"),
		local + ".d/30.conf -> /dev/null":               "",
		local + ".d/40.conf.bak":                        set("E=backup"),
		"/run/systemd/system/service.d/.conf":           set("E=dotfile"),
		"/lib/systemd/system/service.d/5.conf":          set("C=all"),
		"/etc/systemd/system/moby.service -> " + vendor: "",
		"/etc/systemd/system/moby.service.d/6.conf":     set("D=alias"),
	})
	assert.Equal(t, local, command.File)
	assert.Equal(t, "etc|later|all|alias", joined(command.Args))
}

func TestWordsStandWhereTheirTextDoes(t *testing.T) {
	command := read(t, testnode.Files{
		vendor:                start + "\\\n  -D $OPTS ${ONE}\nEnvironment=ONE=1\nEnvironmentFile=/etc/default/docker",
		"/etc/default/docker": "# options\nOPTS=\"--a\n  --b\"\n",
	})
	var positions []string
	for _, word := range command.Args {
		positions = append(positions, word.Position.String())
	}
	assert.Equal(t, []string{vendor + ":3:3", "/etc/default/docker:2:7", "/etc/default/docker:3:3", vendor + ":4:17"}, positions)
}

func TestDoubts(t *testing.T) {
	for _, c := range []struct {
		unit, cause string
		fatal       bool
	}{
		{"", "masked", true},
		{"[Service]\n", "no ExecStart", true},
		{start + "\nExecStart=/usr/bin/dockerd", "second ExecStart", true},
		{start + `"hunter2`, "quote", true},
		{start + "http://u:hunter2%21@proxy", "specifier", true},
		{start + "\nEnvironmentFile=/etc/absent", "does not exist", true},
		{start + "\nEnvironmentFile=-/run/docker.env\nExecStartPre=/bin/generate", "run time", false},
		{start + "--label=%H", "running system", false},
		{"[Service]\nExecStart=/bin/sh -c 'dockerd hunter2'", "starts /bin/sh", false},
	} {
		command := read(t, testnode.Files{vendor: c.unit})
		require.Len(t, command.Doubts, 1, c.unit)
		doubt := command.Doubts[0]
		assert.Contains(t, doubt.Cause, c.cause)
		assert.NotContains(t, doubt.Cause, "hunter2")
		assert.Equal(t, c.fatal, doubt.Fatal, c.unit)
		assert.Equal(t, vendor, doubt.Position.File)
		assert.Empty(t, command.Args, c.unit)
	}
}

func TestNoService(t *testing.T) {
	command, err := service.Read(testnode.Files{local + " -> /gone": ""}.FS(), "docker")
	require.NoError(t, err)
	assert.Nil(t, command)
}

func TestBadFilesAreErrors(t *testing.T) {
	for cause, files := range map[string]testnode.Files{
		"symbolic links": {local + " -> /loop": "", "/loop -> /loop": ""},
		"limit":          {vendor: start + strings.Repeat("$A ", 2000) + "\nEnvironment=A=" + strings.Repeat("x", 2000)},
		"longer":         {"/etc/init.d/docker": "A=x\n" + strings.Repeat("A=$A$A\n", 64)},
	} {
		_, err := service.Read(files.FS(), "docker")
		assert.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, "docker")
	}
}

func TestReadUser(t *testing.T) {
	files := testnode.Files{vendor: start, "/home/a/.config/systemd/user/docker.service": start + "%h/x"}
	command, err := service.ReadUser(files.FS(), "/home/a", "docker")
	require.NoError(t, err)
	assert.Equal(t, "/home/a/x", joined(command.Args))
	assert.Equal(t, "/home/a", command.WorkingDirectory)
}

func TestOpenRC(t *testing.T) {
	const script = `#!/sbin/openrc-run
command="${BINARY:-/usr/bin/dockerd}"
pidfile="/run/${RC_SVCNAME}.pid"
command_args="-p \"${pidfile}\" ${DOCKER_OPTS}
	>>/var/log/docker.log 2>&1"
start_pre() {
	checkpath -f "$pidfile"
}
`
	for conf, want := range map[string]struct {
		args   string
		doubts int
	}{
		"": {},
		"export DOCKER_OPTS='--a \"b c\"' # note":                  {"|--a|b c", 0},
		"DOCKER_OPTS=--a\nDOCKER_OPTS=\"$DOCKER_OPTS \\\n--b\"":    {"|--a|--b", 0},
		`DOCKER_OPTS="--a --b=$(hostname -s)"`:                     {"|--a", 1},
		"if [ -e /x ]; then\nDOCKER_OPTS=--a\nfi":                  {"", 1},
		"[ -e /x ] && DOCKER_OPTS=--a":                             {"", 1},
		"if true; then X=1; fi\n: ${DOCKER_OPTS:=--a}; Y=`uname `": {"|--a", 0},
	} {
		command := read(t, testnode.Files{"/etc/init.d/docker": script, "/etc/conf.d/docker": conf})
		assert.Equal(t, "-p|/run/docker.pid"+want.args, joined(command.Args), conf)
		assert.Len(t, command.Doubts, want.doubts, conf)
	}
}

func TestOpenRCScriptWithoutACommand(t *testing.T) {
	command := read(t, testnode.Files{"/etc/init.d/docker": "#!/sbin/openrc-run\nstart() { launch; }\n", "/etc/conf.d/docker": "DOCKER_OPTS='-D'"})
	assert.Equal(t, "-D", joined(command.Args))
	assert.Len(t, command.Doubts, 1)
}

func TestSysV(t *testing.T) {
	const head = "#!/bin/sh\nNAME=docker\nBIN=/usr/bin/dockerd\nOPTS=\n[ -f /etc/default/$NAME ] && . /etc/default/$NAME\n" +
		"[ -x $BIN ] || exit 1\ncase \"$1\" in\nstop) start-stop-daemon --stop --exec $BIN;;\nstart)\n"
	for _, line := range []string{
		"start-stop-daemon --start --exec \"$BIN\" \\\n -- -p /run/$NAME.pid $OPTS >> /var/log/d 2>&1",
		"/usr/bin/unshare -m -- $BIN -p /run/docker.pid $OPTS &",
	} {
		command := read(t, testnode.Files{"/etc/init.d/docker": head + line + "\n;;\nesac\n", "/etc/default/docker": "export A=1\nOPTS='-D -l info'"})
		assert.Equal(t, "-p|/run/docker.pid|-D|-l|info", joined(command.Args))
		assert.Equal(t, "/etc/default/docker:2:7", command.Args[2].Position.String())
		assert.Equal(t, "1", command.Env["A"].Text)
		assert.Empty(t, command.Doubts)
	}
	assert.Len(t, read(t, testnode.Files{"/etc/init.d/docker": "#!/bin/sh\nlaunch\n"}).Doubts, 1)
}

func TestRunning(t *testing.T) {
	commands := service.Running(testnode.Files{
		"/proc/1/ns/pid -> pid:[1]": "",
		"/proc/7/cmdline":           "/usr/bin/dockerd\x00-H\x00\x00a b\x00", "/proc/7/environ": "A=b=c\x00", "/proc/7/cwd -> /srv": "",
		"/proc/8/cmdline": "dockerd\x00", "/proc/8/ns/pid -> pid:[2]": "",
		"/proc/9/cmdline": "vi\x00dockerd\x00", "/proc/2/cmdline": "",
	}.FS(), "dockerd")
	require.Len(t, commands, 1)
	assert.Equal(t, "-H||a b", joined(commands[0].Args))
	assert.Equal(t, "b=c", commands[0].Env["A"].Text)
	assert.Equal(t, "/srv", commands[0].WorkingDirectory)
}

func TestFlag(t *testing.T) {
	command := service.Given(strings.Fields("config x --config a -c b --configs n -config=c=d -- --config n"))
	assert.Equal(t, "a|b|c=d", joined(command.Flags("config", "c")))
	value, ok := command.Flag("--config")
	assert.True(t, ok)
	assert.Equal(t, "c=d", value.Text)
	_, ok = (*service.Command)(nil).Flag("config")
	assert.False(t, ok)
}

func FuzzRead(f *testing.F) {
	f.Add(start+"$A ${B} 'c'\nEnvironmentFile=/etc/conf.d/docker", "A=\"${B:-$(c)}\" # d\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, files := range []testnode.Files{{vendor: first}, {"/etc/init.d/docker": first}, {"/etc/init.d/docker": "#!/sbin/openrc-run\n" + first}} {
			files["/etc/conf.d/docker"] = second
			if command, err := service.Read(files.FS(), "docker"); err == nil && command != nil {
				for _, word := range command.Args {
					require.NotEmpty(t, word.Position.File)
					require.NotContains(t, word.Text, "\x00")
				}
			}
		}
	})
}
