package service_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func TestRewrite(t *testing.T) {
	const (
		env, ours = "/etc/default/docker", local + ".d/zz-runtimeconfig.conf"
		withEnv   = start + "$A\nEnvironmentFile=" + env + "\n"
		head      = "# Written by go-runtimeconfig, to change the daemon's flags.\n[Service]\n"
		restart   = head + "ExecStart=\nExecStart=/usr/bin/dockerd "
	)
	first := func(words ...string) service.Change { return service.Change{From: 0, To: 1, Words: words} }
	for name, c := range map[string]struct {
		files      testnode.Files
		change     service.Change
		file, want string
	}{
		"the last assignment": {testnode.Files{vendor: withEnv, env: "A=-x\r\nA='-x -z'\r\n"}, first("a b"), env, "A=-x\r\nA='\"a b\" -z'\r\n"},
		"a second bare word":  {testnode.Files{vendor: withEnv, env: "A=-x"}, first("-x", "-y"), env, `A="-x -y"`},
		"a quoted word goes":  {testnode.Files{vendor: withEnv, env: `A="'-x' -z"`}, first(), env, `A="-z"`},
		"a word after a mark": {testnode.Files{vendor: withEnv, env: "\ufeff\nA=\"-x é\"\n"}, first("-y"), env, "\ufeff\nA=\"-y é\"\n"},
		"a unit in /etc":      {testnode.Files{local: start + "-x %H"}, first("-y"), ours, restart + "-y %H\n"},
		"no expansion":        {testnode.Files{vendor: "[Service]\nExecStart=:/usr/bin/dockerd -x"}, first("$A"), ours, head + "ExecStart=\nExecStart=:/usr/bin/dockerd \"$A\"\n"},
		"a shared drop-in": {
			testnode.Files{vendor: start + "$A", "/etc/systemd/system/service.d/a.conf": "[Service]\nEnvironment=A=-x"},
			first("100%"), ours, head + `Environment="A=\"100%%\""` + "\n",
		},
		"a person has our name": {
			testnode.Files{vendor: start + "-x", ours: "[Service]\n"}, first("-y"), local + ".d/zzz-runtimeconfig.conf", restart + "-y\n",
		},
		"our drop-in is idle":   {testnode.Files{vendor: start + "-x", ours: restart + "-y\n"}, first("-x"), ours, ""},
		"someone has added one": {testnode.Files{vendor: start + "-x", ours: restart + "-y\nNice=1\n"}, first("-x"), ours, restart + "-x\nNice=1\n"},
		"a variable is unset":   {testnode.Files{vendor: start + "\nEnvironment=B=1"}, service.Change{Variable: "B"}, ours, head + "UnsetEnvironment=B\n"},
		"an empty variable": {
			testnode.Files{vendor: withEnv, env: "B=\nC=1\n"}, service.Change{Variable: "B", Words: []string{"x"}}, env, "B=\"x\"\nC=1\n",
		},
	} {
		_, writes, err := read(t, c.files).Rewrite(c.files.FS(), []service.Change{c.change})
		require.NoError(t, err, name)
		last := writes[len(writes)-1]
		assert.Equal(t, c.file+"\n"+c.want, last.Name+"\n"+string(last.Content), name)
	}
}
