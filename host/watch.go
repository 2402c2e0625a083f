package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// WatchOptions adjust [Root.Watch].
type WatchOptions struct {
	ApplyOptions
	// Report is told of the first round, and of each later one that changed the
	// node, failed or met a new conflict. It is called on Watch's goroutine.
	Report func(Result, error)
}

// ErrContended is reported by [Root.Watch] when another writer keeps changing the files.
var ErrContended = errors.New("another writer keeps changing the files")

// The timing of Watch. Of the two seconds that it promises, pollInterval and
// quietTime leave half a second for the repair.
const (
	pollInterval = 250 * time.Millisecond
	// quietTime is how long files must stay unchanged before they count as complete.
	quietTime = 1250 * time.Millisecond
	// truncatedQuietTime is quietTime for a file that looks truncated.
	truncatedQuietTime = 10 * time.Second
	// freeRepairs is how many repairs in a row are made without delay.
	freeRepairs = 5
	// resetTime is how long without a write ends a row of repairs.
	resetTime = 30 * time.Second
	// The delay doubles from minDelay with each further repair, and each failure.
	minDelay = 2 * time.Second
	maxDelay = 5 * time.Minute
)

// Watch makes the change as [Root.Change] does, and keeps it until ctx ends. When
// anything that the plan read changes, such as a file that a boot script
// overwrites, it plans again and repairs the node within two seconds.
//
// It never takes a value back from another owner. It reports the conflict, leaves the
// default runtime or CDI as that owner has them, and makes the rest of the change. For any
// other setting it reports a refusal, and writes nothing until the conflict ends.
//
// It waits while a file is open for writing, and for ten seconds while one is
// missing or empty, or rewritten in place with a mere beginning of its earlier text. After a
// failure, or five repairs in a row, it backs off by up to five minutes. Such
// trouble goes to opts.Report: Watch returns nil when ctx ends, and an error only
// if an argument is invalid or the system is not Linux.
func (r *Root) Watch(ctx context.Context, owner string, opts *WatchOptions, edits ...runtimeconfig.Edit) error {
	if err := r.checkCall(ctx); err != nil {
		return err
	}
	w := watcher{root: r, owner: owner, reads: newReadTracker(r), originals: map[string][]string{}}
	w.edits = append([]runtimeconfig.Edit{yield}, edits...)
	if opts != nil {
		w.WatchOptions = *opts
	}
	if w.Report == nil {
		w.Report = func(Result, error) {}
	}
	for first := true; ctx.Err() == nil; {
		result, err := r.transact(ctx, &w.ApplyOptions, w.plan)
		if errors.Is(err, errNotLinux) || errors.Is(err, errCheckAlone) {
			return err
		}
		if errors.Is(err, errBeingWritten) || errors.Is(err, runtimeconfig.ErrStale) {
			w.awaitQuiet(ctx)
			continue
		}
		wrote := result.Plan != nil && !result.Plan.Empty()
		failed := err != nil && ctx.Err() == nil
		if w.hasNewConflicts(result.Plan) || first || wrote || result.Recovered || result.Behind != nil || failed {
			w.Report(result, err)
		}
		first = false
		w.awaitNextRound(ctx, wrote, err)
	}
	return nil
}

// watcher is the state of one call of Watch.
type watcher struct {
	WatchOptions
	root  *Root
	owner string
	edits []runtimeconfig.Edit
	// reads are what the latest plan read.
	reads *readTracker
	// originals are the latest few texts of our files without our change, by path.
	originals map[string][]string

	// conflicts are the messages of those that the latest plan had.
	conflicts string
	// repairs and failures count those in a row.
	repairs, failures int
	lastRepair        time.Time
}

// yield is the edit that keeps a plan from taking a value back from another owner. Two
// watchers would otherwise restart the daemon in turn for ever.
func yield(draft *runtimeconfig.Draft) error {
	review.Of(draft).Yields = true
	return nil
}

// hasNewConflicts reports whether a plan has conflicts other than those of the plan before it.
func (w *watcher) hasNewConflicts(plan *runtimeconfig.Plan) bool {
	earlier := w.conflicts
	w.conflicts = ""
	for _, f := range plan.Findings() {
		if f.Code.Kind() == runtimeconfig.KindConflict {
			w.conflicts += f.Message
		}
	}
	return w.conflicts != "" && w.conflicts != earlier
}

// errBeingWritten means that a plan read a file that someone is still writing.
var errBeingWritten = errors.New("a file is being written")

// plan makes a plan and tracks what it reads. It fails with errBeingWritten if a
// file has changed again since it was last seen quiet, or is open for writing.
func (w *watcher) plan() (*runtimeconfig.Plan, error) {
	previous := w.reads
	w.reads = newReadTracker(w.root)
	plan, err := runtimeconfig.NewPlan(w.reads, w.owner, w.edits...)
	if previous.poll() != "" || w.reads.openForWriting() != "" {
		return nil, errBeingWritten
	}
	if err == nil {
		w.noteOriginals(plan)
	}
	return plan, err
}

// noteOriginals notes what each file would hold if the owner left, which is what a
// boot script is likely to copy over it.
func (w *watcher) noteOriginals(plan *runtimeconfig.Plan) {
	const maxTexts = 8
	node := plan.After()
	book, err := ledger.Open(node)
	if err != nil {
		return
	}
	for _, record := range book.Records(w.owner) {
		current, _ := rootfs.ReadFile(node, record.Path)
		left, err := book.Withdraw(w.owner, record, current)
		if err != nil || left.Content == nil {
			continue
		}
		text := strings.TrimSpace(string(left.Content))
		texts := w.originals[record.Path]
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
			w.originals[record.Path] = texts[max(len(texts)-maxTexts, 0):]
		}
	}
}

// awaitNextRound returns when it is time to plan again: something has changed, a
// failure is due for a retry, or maxDelay has passed.
func (w *watcher) awaitNextRound(ctx context.Context, wrote bool, err error) {
	retry := maxDelay
	if err == nil {
		w.failures = 0
	} else {
		w.failures++
		retry = backOff(w.failures)
	}
	switch {
	case wrote && err == nil:
		w.throttleRepairs(ctx)
	case wrote:
		// The next try may restart the daemon again, so no change brings it forward.
		sleep(ctx, retry)
		retry = 0
	}
	for start := time.Now(); time.Since(start) < retry && w.reads.poll() == ""; {
		if !sleep(ctx, pollInterval) {
			return
		}
	}
	w.awaitQuiet(ctx)
}

// throttleRepairs counts a repair, and sleeps if there have been too many in a row.
func (w *watcher) throttleRepairs(ctx context.Context) {
	if time.Since(w.lastRepair) > resetTime+backOff(w.repairs-freeRepairs) {
		w.repairs = 0
	}
	earlier := w.repairs
	w.repairs++
	w.lastRepair = time.Now()
	if delay := backOff(earlier - freeRepairs); delay > 0 {
		w.Report(Result{}, fmt.Errorf("%w: %d repairs in a row, so backing off for %s", ErrContended, earlier, delay))
		sleep(ctx, delay)
	}
}

// backOff returns the delay after the nth time, and 0 before the first.
func backOff(n int) time.Duration {
	if n < 1 {
		return 0
	}
	return min(minDelay<<min(n-1, 16), maxDelay)
}

// awaitQuiet returns once the files have stayed unchanged for a while, and none is
// open for writing. If that takes long it reports ErrContended, ever more rarely.
func (w *watcher) awaitQuiet(ctx context.Context) {
	start := time.Now()
	lastBusy := start
	reportAfter := freeRepairs * quietTime
	for sleep(ctx, pollInterval) {
		busy := w.reads.poll()
		if busy == "" {
			busy = w.reads.openForWriting()
		}
		if busy == "" {
			if w.isQuietEnough(time.Since(lastBusy)) {
				return
			}
			continue
		}
		if time.Since(start) >= reportAfter {
			w.Report(Result{}, fmt.Errorf("%w: backing off until %s is left alone", ErrContended, busy))
			reportAfter *= 2
		}
		lastBusy = time.Now()
	}
}

// isQuietEnough reports whether files that have not changed for so long count as complete.
func (w *watcher) isQuietEnough(unchanged time.Duration) bool {
	if unchanged < quietTime {
		return false
	}
	return unchanged >= truncatedQuietTime || !w.reads.anyIsTruncated(w.originals)
}
