package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const ourTable = "\n[runtimes.ours]\ntype = \"ours\"\n"

// watched is a node under Watch. Its clock is synctest's, so no test waits.
type watched struct {
	*Root
	daemon *fakeDaemon
	mutex  sync.Mutex
	plans  int
	errs   []error
}

func watching(t *testing.T, rejects string, test func(*testing.T, *watched)) {
	synctest.Test(t, func(t *testing.T) {
		w := &watched{Root: openRoot(t, sampleNode().Dir(t))}
		w.daemon = &fakeDaemon{root: w.Root, rejects: rejects}
		ctx, cancel := context.WithCancel(t.Context())
		var done sync.WaitGroup
		defer done.Wait()
		defer cancel()
		done.Go(func() {
			assert.NoError(t, w.Watch(ctx, "me", &WatchOptions{ApplyOptions: *w.daemon.options(), Report: w.report}, w.addOurTable))
		})
		pass(time.Minute)
		test(t, w)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *watched) addOurTable(d *runtimeconfig.Draft) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.plans++
	doc, err := d.Document(mainFile, runtimeconfig.TOML)
	if err != nil {
		return err
	}
	return write(mainFile, string(doc.Bytes())+ourTable)(d)
}

func (w *watched) report(_ Result, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err != nil {
		w.errs = append(w.errs, err)
	}
}

func (w *watched) contended() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.ContainsFunc(w.errs, func(err error) bool { return errors.Is(err, ErrContended) })
}

func TestWatchRepairsWithinTwoSecondsAndIsOtherwiseIdle(t *testing.T) {
	watching(t, "", func(t *testing.T, w *watched) {
		require.Equal(t, newMain, read(t, w.Root, mainFile))
		w.mutex.Lock()
		w.plans = 0
		w.mutex.Unlock()
		overwrite(t, w.Root, "/etc/daemon/unrelated", "x")
		pass(time.Minute)
		w.mutex.Lock()
		assert.Zero(t, w.plans)
		w.mutex.Unlock()

		for _, theirs := range []string{oldMain, "version = 3\n", oldMain + "more = 1\n", oldMain} {
			overwrite(t, w.Root, mainFile, theirs)
			pass(2 * time.Second)
			require.Equal(t, theirs+ourTable, read(t, w.Root, mainFile))
		}
		require.NoError(t, os.RemoveAll(w.path+"/etc/daemon"))
		pass(5 * time.Second)
		assert.NoFileExists(t, w.path+mainFile, "whoever removed it may be about to write it")
		pass(7 * time.Second)
		assert.Equal(t, ourTable, read(t, w.Root, mainFile))
		assert.Len(t, w.daemon.activations, 6)
		assert.Empty(t, w.errs)
	})
}

func TestWatchWaitsForTheRestOfACopy(t *testing.T) {
	for name, test := range map[string]struct {
		half, rest string
		keepOpen   bool
		pause      time.Duration
	}{
		"empty":         {"", oldMain, false, 9 * time.Second},
		"a beginning":   {oldMain[:21], oldMain[21:], false, 9 * time.Second},
		"no valid text": {"a = [1,", "2]\n", false, time.Minute},
		"a short pause": {"a = 1\n", "b = 2\n", false, time.Second},
		"still open":    {"a = 1\n", "b = 2\n", true, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			watching(t, "", func(t *testing.T, w *watched) {
				overwrite(t, w.Root, mainFile, test.half)
				if test.keepOpen {
					file, err := os.OpenFile(w.path+mainFile, os.O_WRONLY, 0)
					require.NoError(t, err)
					if reader, err := openPlain(w.dir, mainFile[1:]); err == nil && !hasWriter(reader) {
						t.Skip("no leases here")
					}
					time.AfterFunc(test.pause, func() { _ = file.Close() })
				}
				pass(test.pause)
				require.Equal(t, test.half, read(t, w.Root, mainFile))
				overwrite(t, w.Root, mainFile, test.half+test.rest)
				pass(2 * time.Second)
				assert.Equal(t, test.half+test.rest+ourTable, read(t, w.Root, mainFile))
			})
		})
	}
}

func TestWatchBelievesABeginningThatWasRenamedIntoPlace(t *testing.T) {
	watching(t, "", func(t *testing.T, w *watched) {
		overwrite(t, w.Root, mainFile+".new", oldMain[:21])
		require.NoError(t, os.Rename(w.path+mainFile+".new", w.path+mainFile))
		pass(2 * time.Second)
		require.Equal(t, oldMain[:21]+ourTable, read(t, w.Root, mainFile))

		// The rename of our own repair vouches for nothing.
		overwrite(t, w.Root, mainFile, oldMain[:9])
		pass(truncatedQuietTime - time.Second)
		assert.Equal(t, oldMain[:9], read(t, w.Root, mainFile))
	})
}

func TestWatchBelievesAnEmptyFileInTheEnd(t *testing.T) {
	watching(t, "", func(t *testing.T, w *watched) {
		overwrite(t, w.Root, mainFile, "")
		pass(truncatedQuietTime + time.Second)
		assert.Equal(t, ourTable, read(t, w.Root, mainFile))
	})
}

func TestWatchBacksOffFromAFight(t *testing.T) {
	for name, onlyIfChanged := range map[string]bool{"it answers us": true, "it never rests": false} {
		t.Run(name, func(t *testing.T) {
			watching(t, "", func(t *testing.T, w *watched) {
				for i := range 600 {
					if text, _ := fs.ReadFile(w.Root, mainFile[1:]); !onlyIfChanged || strings.Contains(string(text), "ours") {
						overwrite(t, w.Root, mainFile, oldMain+strings.Repeat("\n", i%50))
					}
					pass(210 * time.Millisecond)
					require.True(t, i < 50 || w.contended())
				}
				pass(maxDelay)
				assert.Less(t, len(w.daemon.activations), 15)
				assert.Contains(t, read(t, w.Root, mainFile), ourTable)
			})
		})
	}
}

func TestWatchDoesNotKeepRestartingADaemonThatRejectsTheChange(t *testing.T) {
	watching(t, "ours", func(t *testing.T, w *watched) {
		pass(10 * time.Minute)
		assert.Equal(t, oldMain, read(t, w.Root, mainFile))
		assert.Less(t, len(w.errs), 10)
		assert.ErrorIs(t, w.errs[0], errRejected)
	})
}

func TestWatchersDoNotTakeAValueBackFromEachOther(t *testing.T) {
	daemon := docker.Daemon{Release: "28.5.2"}
	asDefault := func(name string) runtimeconfig.Edit {
		return daemon.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: name, Binary: "/" + name}}, Default: name})
	}
	setInit := func(name string) runtimeconfig.Edit {
		return daemon.Configure(func(c *docker.Config) error { c.InitPath = "/" + name; return nil })
	}
	for _, edit := range []func(string) runtimeconfig.Edit{asDefault, setInit} {
		synctest.Test(t, func(t *testing.T) {
			root := openRoot(t, testnode.Files{"/a": "#!", "/b": "#!"}.Dir(t))
			ctx, cancel := context.WithCancel(t.Context())
			var watchers sync.WaitGroup
			var writes [2]int
			var reports [2]string
			for i, owner := range []string{"a", "b"} {
				report := func(result Result, err error) {
					reports[i] += fmt.Sprint(result.Plan.Findings(), err)
					if err == nil && result.Plan.Diff() != "" {
						writes[i]++
					}
				}
				watchers.Go(func() { assert.NoError(t, root.Watch(ctx, owner, &WatchOptions{Report: report}, edit(owner))) })
				pass(time.Minute)
			}
			cancel()
			watchers.Wait()
			assert.Equal(t, [2]int{1, 1}, writes)
			assert.Regexp(t, `b has taken|a takes .* from b`, reports[0])
			assert.Contains(t, reports[1], "b takes")
		})
	}
}
