package benchmarks

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// atEachSize times the work that prepare returns, and reports its peak memory as
// a multiple of its input.
func atEachSize(b *testing.B, prepare func(b *testing.B, n int) (inputBytes int, work func() error)) {
	for _, n := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			size, work := prepare(b, n)
			testnode.Measure(b, func() { require.NoError(b, work()) })
			b.ReportMetric(float64(peakHeap(b, work))/float64(size), "peak/input")
		})
	}
}

// peakHeap returns the most live memory that work adds, as seen by collections
// that run back to back beside it.
func peakHeap(b *testing.B, work func() error) (peak uint64) {
	live := func() uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	live() // the first collection leaves pooled buffers
	base := live()
	for range 5 {
		done := make(chan error, 1)
		go func() { done <- work() }()
		for len(done) == 0 {
			peak = max(peak, max(live(), base)-base)
		}
		require.NoError(b, <-done)
	}
	return peak
}

func BenchmarkFileSize(b *testing.B) {
	config := defaultConfig(b)
	atEachSize(b, func(_ *testing.B, n int) (int, func() error) {
		src := []byte(scaled(config, n))
		return len(src), func() error {
			_, _, err := containerd.Daemon{Release: release}.Rewrite(src, addNVIDIA)
			return err
		}
	})
}

func BenchmarkDropIns(b *testing.B) {
	atEachSize(b, func(b *testing.B, n int) (int, func() error) {
		files, size := testnode.Files{"/etc/containerd/config.toml": "version = 2\nimports = ['conf.d/*.toml']\n"}, 0
		for i := range n {
			text := "version = 2\n" + runtimeTables(i)
			files[fmt.Sprintf("/etc/containerd/conf.d/%d.toml", i)], size = text, size+len(text)
		}
		root, err := host.Open(files.Dir(b))
		require.NoError(b, err)
		b.Cleanup(func() { require.NoError(b, root.Close()) })
		return size, func() error {
			_, err := runtimeconfig.NewPlan(root, "benchmark", containerd.Daemon{Release: "2.4.2"}.Ensure(addNVIDIA))
			return err
		}
	})
}

// entries write one entry of a table of tables, in each format.
var entries = map[string]struct{ open, entry, separator, end string }{
	"toml": {"", "[runtimes.r%d]\npath = \"/opt/bin/runtime-%d\"\n", "\n", ""},
	"json": {"{\"runtimes\": {\n", "  \"r%d\": {\"path\": \"/opt/bin/runtime-%d\"}", ",\n", "\n}}\n"},
	"yaml": {"runtimes:\n", "  r%d:\n    path: /opt/bin/runtime-%d\n", "", ""},
}

// generation returns n entries. From one generation to the next, half of them go,
// half change, and half as many are new.
func generation(b *testing.B, format string, n, number int) *runtimeconfig.Document {
	form, lines := entries[format], make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(form.entry, i+number*n/2, number)
	}
	name := "file." + format
	doc, err := runtimeconfig.Parse(name, []byte(form.open+strings.Join(lines, form.separator)+form.end), runtimeconfig.FormatOf(name))
	require.NoError(b, err)
	return doc
}

func withGenerations(b *testing.B, work func(old, next *runtimeconfig.Document) (*runtimeconfig.Document, error)) {
	for _, format := range []string{"toml", "json", "yaml"} {
		b.Run(format, func(b *testing.B) {
			atEachSize(b, func(b *testing.B, n int) (int, func() error) {
				old, next := generation(b, format, n, 0), generation(b, format, n, 1)
				return len(old.Bytes()) + len(next.Bytes()), func() error { _, err := work(old, next); return err }
			})
		})
	}
}

func BenchmarkPatch(b *testing.B) {
	withGenerations(b, func(old, next *runtimeconfig.Document) (*runtimeconfig.Document, error) {
		return old.Patch(runtimeconfig.Diff(old, next)...)
	})
}

func BenchmarkMerge(b *testing.B) { withGenerations(b, runtimeconfig.Merge) }
