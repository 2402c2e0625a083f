package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// WatchOptions adjust [Root.Watch].
type WatchOptions struct {
	ApplyOptions
	// Report is told of the first round, and of each later one that changed the
	// node or failed. It is called on Watch's goroutine.
	Report func(Result, error)
}

// ErrContended is reported by [Root.Watch] when another writer keeps changing the files.
var ErrContended = errors.New("another writer keeps changing the files")

// The pace of Watch. Of its two seconds, looking and quiet leave half a second for the repair.
const (
	lookInterval = 250 * time.Millisecond
	// quietTime is how long files must rest before they are believed.
	quietTime = 1250 * time.Millisecond
	// doubtTime is quietTime for a file that looks cut short.
	doubtTime = 10 * time.Second
	// freeRepairs is how many repairs in a row are made without delay.
	freeRepairs = 5
	// peaceTime without a write ends a row of repairs.
	peaceTime = 30 * time.Second
	// The delay doubles from minDelay with each further repair, and each failure.
	minDelay = 2 * time.Second
	maxDelay = 5 * time.Minute
)

// Watch makes the change as [Root.Change] does, and keeps it until ctx ends. When
// anything that the plan read changes, such as a file that a boot script
// overwrites, it plans again and repairs the node within two seconds.
//
// It waits while a file is open for writing, and for ten seconds while one is
// empty, or rewritten in place with a mere beginning of its earlier text. After a
// failure, or five repairs in a row, it backs off by up to five minutes. Such
// trouble goes to opts.Report: Watch returns nil when ctx ends, and an error only
// if an argument is invalid or the system is not Linux.
func (r *Root) Watch(ctx context.Context, owner string, opts *WatchOptions, edits ...runtimeconfig.Edit) error {
	if err := r.checkCall(ctx); err != nil {
		return err
	}
	w := watcher{root: r, owner: owner, edits: edits, seen: newWitness(r), theirs: map[string][]string{}}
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
		if errors.Is(err, errUnsettled) || errors.Is(err, runtimeconfig.ErrStale) {
			w.settle(ctx)
			continue
		}
		wrote := result.Plan != nil && !result.Plan.Empty()
		if first || wrote || result.Recovered || err != nil && ctx.Err() == nil {
			w.Report(result, err)
		}
		first = false
		w.rest(ctx, wrote, err)
	}
	return nil
}

type watcher struct {
	WatchOptions
	root  *Root
	owner string
	edits []runtimeconfig.Edit
	// seen is what the latest plan read.
	seen *witness
	// theirs are the latest few texts of our files without our change.
	theirs map[string][]string

	repairs, failures int
	lastRepair        time.Time
}

// errUnsettled means that a plan read a file that someone is still writing.
var errUnsettled = errors.New("a file is being written")

func (w *watcher) plan() (*runtimeconfig.Plan, error) {
	settled := w.seen
	w.seen = newWitness(w.root)
	plan, err := runtimeconfig.NewPlan(w.seen, w.owner, w.edits...)
	if settled.look() != "" || w.seen.openForWriting() != "" {
		return nil, errUnsettled
	}
	if err == nil {
		w.remember(plan)
	}
	return plan, err
}

// remember notes what each file would hold if the owner left, which is what a
// boot script is likely to copy over it.
func (w *watcher) remember(plan *runtimeconfig.Plan) {
	const versions = 8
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
		if text, texts := strings.TrimSpace(string(left.Content)), w.theirs[record.Path]; !slices.Contains(texts, text) {
			w.theirs[record.Path] = append(texts[max(len(texts)-versions+1, 0):], text)
		}
	}
}

// rest returns when it is time for the next round.
func (w *watcher) rest(ctx context.Context, wrote bool, err error) {
	retry := maxDelay
	switch {
	case err != nil:
		w.failures++
		retry = backOff(w.failures)
		if wrote {
			// The next try may restart the daemon again, so no change brings it forward.
			sleep(ctx, retry)
			retry = 0
		}
	case wrote:
		if time.Since(w.lastRepair) > peaceTime+backOff(w.repairs-freeRepairs) {
			w.repairs = 0
		}
		w.repairs, w.failures, w.lastRepair = w.repairs+1, 0, time.Now()
		if delay := backOff(w.repairs - freeRepairs - 1); delay > 0 {
			w.Report(Result{}, fmt.Errorf("%w: %d repairs in a row, so backing off for %s", ErrContended, w.repairs-1, delay))
			sleep(ctx, delay)
		}
	default:
		w.failures = 0
	}
	for start := time.Now(); time.Since(start) < retry && w.seen.look() == ""; {
		if !sleep(ctx, lookInterval) {
			return
		}
	}
	w.settle(ctx)
}

// backOff returns the delay after the nth time, and 0 before the first.
func backOff(n int) time.Duration {
	if n < 1 {
		return 0
	}
	return min(minDelay<<min(n-1, 16), maxDelay)
}

// settle returns once the files have rested and none is open for writing.
func (w *watcher) settle(ctx context.Context) {
	start, rested, patience := time.Now(), time.Now(), freeRepairs*quietTime
	for sleep(ctx, lookInterval) {
		busy := w.seen.look()
		if busy == "" {
			busy = w.seen.openForWriting()
		}
		switch quiet := time.Since(rested); {
		case busy == "" && (quiet >= doubtTime || quiet >= quietTime && !w.seen.isCutShort(w.theirs)):
			return
		case busy == "":
		case time.Since(start) >= patience:
			w.Report(Result{}, fmt.Errorf("%w: backing off until %s is left alone", ErrContended, busy))
			patience *= 2
			fallthrough
		default:
			rested = time.Now()
		}
	}
}
