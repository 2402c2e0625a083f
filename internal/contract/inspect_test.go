package contract

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	anError  = []runtimeconfig.Severity{runtimeconfig.SeverityError}
	aWarning = []runtimeconfig.Severity{runtimeconfig.SeverityWarning}
	anInfo   = []runtimeconfig.Severity{runtimeconfig.SeverityInfo}
)

func TestAHealthyNodeHasNoFindings(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		loaded := r.inspect(t, r.node(r.healthy))
		assert.Equal(t, runtimeconfig.Runs, loaded.Outcome)
		assert.Equal(t, []string{r.mainFile}, loaded.Files)
		assert.Empty(t, loaded.Findings)
	})
}

func TestNoListIsNullInJSON(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, daemon := range []runtimeconfig.Daemon{r, r.WithRelease(r.tooOld), r.WithRelease("")} {
			loaded, err := daemon.Inspect(programs.FS())
			require.NoError(t, err)
			text, err := json.Marshal(loaded)
			require.NoError(t, err)
			assert.Contains(t, string(text), `"files":[]`)
			assert.NotContains(t, string(text), "null")
		}
	})
}

func TestTheSameFaultHasTheSameKindAndSeverity(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		lacksProgram := apply(t, r.node(r.healthy), "", r.Ensure(adding("a")))
		delete(lacksProgram, "/opt/a")
		for name, c := range map[string]struct {
			node     testnode.Files
			kind     runtimeconfig.Kind
			severity []runtimeconfig.Severity
			works    bool
		}{
			"bad syntax":           {r.node(r.badSyntax), runtimeconfig.KindUnreadable, anError, false},
			"a wrong type":         {r.node(r.wrongType), runtimeconfig.KindInvalid, anError, false},
			"an undefined default": {r.node(r.undefinedDefault), runtimeconfig.KindBadRuntime, anError, false},
			"a deprecated key":     {r.node(r.deprecated), runtimeconfig.KindDeprecated, aWarning, true},
			"a missing program":    {lacksProgram, runtimeconfig.KindMissingProgram, anError, true},
			"an unknown flag":      {r.withService(r.node(r.healthy), r.program+" --no-such"), runtimeconfig.KindInvalid, anError, false},
			"a broken unit":        {r.withService(r.node(r.healthy), ""), runtimeconfig.KindInvalid, anError, false},
			"a wrapper":            {r.withService(r.node(r.healthy), "/opt/start"), runtimeconfig.KindUncertain, aWarning, true},
		} {
			if _, isOfService := c.node[r.unit()]; isOfService && r.isCommand {
				continue
			}
			loaded := r.inspect(t, c.node)
			assert.Equal(t, c.severity, severities(loaded.Findings, c.kind), name)
			assert.Equal(t, c.works, loaded.Outcome == runtimeconfig.Runs, name)
		}
	})
}

func TestAFileThatTheDaemonCannotOpenIsAFinding(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for name, file := range map[string]*fstest.MapFile{
			"a folder": {Mode: fs.ModeDir | 0o755},
			"a loop":   {Mode: fs.ModeSymlink, Data: []byte(path.Base(r.mainFile))},
			"a FIFO":   {Mode: fs.ModeNamedPipe | 0o644},
		} {
			node := programs.FS()
			node[r.mainFile[1:]] = file
			loaded, err := r.Inspect(node)
			require.NoError(t, err, name)
			assert.Equal(t, runtimeconfig.Exits, loaded.Outcome, name)
			assert.Equal(t, anError, severities(loaded.Findings, runtimeconfig.KindUnreadable), name)
			assert.Empty(t, loaded.Files, name)

			_, err = runtimeconfig.NewPlan(node, "me", r.Ensure(adding("a")))
			assert.ErrorAs(t, err, new(*runtimeconfig.RefusedError), name)
			assert.ErrorContains(t, err, r.mainFile, name)
		}
	})
}

// forbidding is a node with one file that the caller may not read.
type forbidding struct {
	fs.ReadLinkFS
	name string
}

func (f forbidding) Open(name string) (fs.File, error) {
	if "/"+name == f.name {
		return nil, fs.ErrPermission
	}
	return f.ReadLinkFS.Open(name)
}

func TestAFileThatOnlyTheCallerCannotOpenIsAnError(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := forbidding{r.node(r.healthy).FS(), r.mainFile}
		_, inspectErr := r.Inspect(node)
		_, planErr := runtimeconfig.NewPlan(node, "me", r.Ensure(adding("a")))
		for _, err := range []error{inspectErr, planErr} {
			assert.ErrorIs(t, err, fs.ErrPermission)
			assert.ErrorContains(t, err, r.mainFile)
		}
	})
}

func TestReleasesThatAreNotKnown(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := r.node(r.healthy)
		for _, release := range []string{"", r.tooOld, "v" + r.tooNew} {
			daemon := r.WithRelease(release)
			loaded, err := daemon.Inspect(node.FS())
			require.NoError(t, err)
			assert.Equal(t, release, loaded.Release)
			assert.Equal(t, anInfo, severities(loaded.Findings, runtimeconfig.KindUncertain), release)

			findings := plan(t, node, "me", daemon.Ensure(adding("a"))).Findings()
			assert.Equal(t, anInfo, severities(findings, runtimeconfig.KindUncertain), release)
		}
		failing, err := r.WithRelease(r.tooNew).Inspect(r.node(r.undefinedDefault).FS())
		require.NoError(t, err)
		assert.Equal(t, aWarning, severities(failing.Findings, runtimeconfig.KindUncertain))
	})
}

func TestWithReleaseChangesNothingElse(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		own := r.inspect(t, maps.Clone(programs)).Release
		assert.NotEmpty(t, cmp.Diff(r.Daemon, r.WithRelease(r.tooNew)))
		assert.Empty(t, cmp.Diff(r.Daemon, r.WithRelease(r.tooNew).WithRelease(own)))
	})
}
