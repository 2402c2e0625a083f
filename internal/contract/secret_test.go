package contract

import (
	"io/fs"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const password = "hunter2"

func eachSecret(t *testing.T, test func(*testing.T, row, func(string) runtimeconfig.Edit)) {
	eachDaemon(t, func(t *testing.T, r row) {
		for name, set := range r.setSecret {
			t.Run(name, func(t *testing.T) { test(t, r, set) })
		}
	})
}

// holder returns the change to the configuration file that holds the password.
func holder(t *testing.T, p *runtimeconfig.Plan) runtimeconfig.FileChange {
	t.Helper()
	assert.NotContains(t, p.Diff(), password)
	for _, file := range p.Files() {
		if strings.Contains(string(file.New), password) {
			return file
		}
	}
	require.Fail(t, "no file holds the password")
	return runtimeconfig.FileChange{}
}

func TestANewFileWithASecretIsPrivate(t *testing.T) {
	eachSecret(t, func(t *testing.T, _ row, set func(string) runtimeconfig.Edit) {
		p := plan(t, programs, "me", set(password))
		assert.Equal(t, fs.FileMode(0o600), holder(t, p).Mode)
		assert.Empty(t, severities(p.Findings(), runtimeconfig.KindSecret))
	})
}

func TestANewFileWithoutASecretIsNot(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		assert.Equal(t, fs.FileMode(0o644), plan(t, programs, "me", r.Ensure(adding("a"))).Files()[0].Mode)
	})
}

func TestAnOwnersFileBecomesPrivateWithItsFirstSecret(t *testing.T) {
	eachSecret(t, func(t *testing.T, r row, set func(string) runtimeconfig.Edit) {
		node := apply(t, programs, "me", r.setText("/a"))
		assert.Equal(t, fs.FileMode(0o600), holder(t, plan(t, node, "me", r.setText("/a"), set(password))).Mode)
	})
}

func TestAddingASecretToAFileThatOthersCanReadIsAWarning(t *testing.T) {
	eachSecret(t, func(t *testing.T, r row, set func(string) runtimeconfig.Edit) {
		files := apply(t, r.node(r.healthy), "", set("earlier"))
		name := holder(t, plan(t, files, "me", set(password))).Path
		for _, c := range []struct {
			file, folder fs.FileMode
			exposed      bool
		}{
			{0o644, 0o755, true},
			{0o644, 0o711, true},
			{0o640, 0o755, false},
			{0o644, 0o750, false},
		} {
			node := files.FS()
			node[name[1:]].Mode = c.file
			node[path.Dir(name)[1:]] = &fstest.MapFile{Mode: fs.ModeDir | c.folder}
			p, err := runtimeconfig.NewPlan(node, "me", set(password))
			require.NoError(t, err)
			assert.Equal(t, c.file, holder(t, p).Mode)
			assert.Equal(t, c.exposed, p.Findings().Has("plan.secret-exposed"), c)
			assert.Equal(t, c.exposed, strings.Contains(p.Findings().Describe(node), name+" can be read"), c)
		}
	})
}

func TestASecretThatWasThereAlreadyIsNoWarning(t *testing.T) {
	eachSecret(t, func(t *testing.T, r row, set func(string) runtimeconfig.Edit) {
		node := testnode.Read(t, plan(t, r.node(r.healthy), "", set(password)).After())
		p := plan(t, node, "me", set(password), r.setText("/a"))
		assert.Empty(t, severities(p.Findings(), runtimeconfig.KindSecret))
	})
}
