package limits

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	percent  = flag.Float64("large", 0, "run TestLarge on files of this `percentage` of the limits")
	isCapped = flag.Bool("capped", false, "run TestLarge's cases in this process, under the cap")
)

// The kernel holds a case to memoryCap, and the collector aims for softLimit, as with GOMEMLIMIT.
const (
	memoryCap = 1 << 30
	softLimit = 24 * tree.MaxSize
)

// shape makes a file of up to so many bytes and values.
type shape struct {
	name string
	make func(f format, size, values int) string
}

var shapes = []shape{
	{"endless-list", func(f format, size, _ int) string { return f.withItems(strings.Repeat(`"",`, size/3) + `""`) }},
	{"full-list", func(f format, size, values int) string {
		return f.withList(values, max(0, size/values-len(f.item)-len(`"123456",`)))
	}},
	{"wrong-list", func(f format, _, values int) string { return f.withItems(strings.Repeat("0,", values) + "0") }},
	{"tables", func(f format, _, values int) string { return f.withTables(values / 6) }},
	{"unknown-keys", func(f format, _, values int) string { return f.withUnknownKeys(values) }},
	{"one-string", func(f format, size, _ int) string { return f.withList(1, size) }},
	{"short-lines", func(f format, size, _ int) string { return f.withList(1, 0) + strings.Repeat("       \n", size/8) }},
}

// TestLarge diagnoses, saves, changes and reverts a node on disk for each format and shape. Each
// has a process of its own, which dies if it needs more than the cap.
func TestLarge(t *testing.T) {
	if *percent == 0 {
		t.Skip("it takes minutes; run it with -large 100 -v")
	}
	for _, f := range formats {
		for _, s := range shapes {
			t.Run(f.name+"/"+s.name, func(t *testing.T) {
				if *isCapped {
					runCapped(t, f, s)
				} else {
					runInChild(t)
				}
			})
		}
	}
}

var resultLine = regexp.MustCompile(`(?m)^result: (.*)`)

func runInChild(t *testing.T) {
	only := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", only, "-capped", fmt.Sprint("-large=", *percent))
	out, err := child.CombinedOutput()
	require.NoError(t, err, "%.2000s", out)
	usage := child.ProcessState.SysUsage().(*syscall.Rusage)
	cpu := child.ProcessState.UserTime() + child.ProcessState.SystemTime()
	t.Logf("%.1f s of CPU, %d MiB resident; %s", cpu.Seconds(), usage.Maxrss>>10, resultLine.FindSubmatch(out)[1])
}

func runCapped(t *testing.T, f format, s shape) {
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}))
	// Whatever takes longer has a step that is quadratic.
	const cpuSeconds = 300
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: cpuSeconds, Max: cpuSeconds}))
	debug.SetMemoryLimit(softLimit)

	// The rest is room for what the change adds.
	size, values := int(*percent/100*tree.MaxSize)-4096, int(*percent/100*tree.MaxValues)-200
	root, err := host.Open(f.node(s.make(f, size, values)).Dir(t))
	require.NoError(t, err)
	defer func() { require.NoError(t, root.Close()) }()

	var diagnosisErr error
	archive, _ := root.Bundle(func(root *host.Root) error {
		_, diagnosisErr = f.diagnose(root)
		return diagnosisErr
	})
	_, err = host.OpenBundle("bundle", archive)
	require.NoError(t, err)

	changeErr := f.change(t, root, func(plan *runtimeconfig.Plan) fs.FS {
		_, err := root.Apply(t.Context(), plan, nil)
		require.NoError(t, err)
		return root
	})
	result := "changed and reverted"
	if err := errors.Join(changeErr, diagnosisErr); err != nil {
		result = err.Error()
	}
	fmt.Printf("result: %.120s\n", result)
}
