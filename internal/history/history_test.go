package history

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	histories  = flag.Int("histories", 200, "how many histories to play, on all kinds of node together")
	first      = flag.Int("first", 0, "the seed of the first history")
	showsDiffs = flag.Bool("diffs", false, "show each plan's diff in a failure")
)

var owners = []string{"a", "b", "c"}

const stateFolder = "/var/lib/runtimeconfig/"

func TestHistories(t *testing.T) {
	for _, w := range worlds {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			for seed := range max(1, *histories/len(worlds)) {
				// A subtest lets a long run go on after a failure, and frees its folders.
				t.Run(strconv.Itoa(*first+seed), func(t *testing.T) { newHistory(t, w, *first+seed).play() })
			}
		})
	}
}

// wish is what an owner, or the person, wants of the node.
type wish struct {
	// runtimes has the binary of each.
	runtimes       map[string]string
	standard, text string
	items          []string
	cdi            bool
}

// history is one node, and the model of it.
type history struct {
	*testing.T
	*rand.Rand
	world
	seed     int
	log      []string
	start    testnode.Files
	files    testnode.Files
	upgrades int
	seen     sighting

	// wishes are those of the owners who have not left.
	wishes map[string]wish
	// person is what must be there when all have left, and tuned the person's option in each runtime.
	person wish
	tuned  map[string]string
	// untouched is set until the person first does something to the files.
	untouched bool
}

func newHistory(t *testing.T, w world, seed int) *history {
	h := &history{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), world: w, seed: seed, wishes: map[string]wish{}}
	h.start = maps.Clone(pick(h, w.starts...))
	h.upgrades = h.IntN(len(w.releases))
	h.reset()
	h.untouched = true
	return h
}

// Errorf makes a failure tell its whole history.
func (h *history) Errorf(format string, args ...any) {
	h.Helper()
	var files strings.Builder
	for _, name := range slices.Sorted(maps.Keys(h.files)) {
		if h.files[name] != "#!" && !strings.HasPrefix(name, stateFolder) {
			fmt.Fprintf(&files, "-- %s --\n%s\n", name, h.files[name])
		}
	}
	h.T.Errorf("seed %d:\n%s\n%s%s", h.seed, strings.Join(h.log, "\n"), &files, fmt.Sprintf(format, args...))
}

func pick[T any](h *history, choices ...T) T { return choices[h.IntN(len(choices))] }

func (h *history) say(format string, args ...any) {
	h.log = append(h.log, fmt.Sprintf(format, args...))
}

func (h *history) daemonNow() runtimeconfig.Daemon {
	return h.daemon.WithRelease(h.releases[h.upgrades])
}

// node returns the files in a form that, unlike fstest.MapFS, is quick to say that one is missing.
func (h *history) node() fs.FS {
	node := overlay.New(nothing{})
	for name, file := range h.files.FS() {
		node.Set(name, file.Data, file.Mode)
	}
	return node
}

type nothing struct{}

func (nothing) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }

// filesIn yields a snapshot of the files whose names start so.
func (h *history) filesIn(prefix string) iter.Seq2[string, string] {
	files := maps.Clone(h.files)
	maps.DeleteFunc(files, func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
	return maps.All(files)
}

// reset puts the first files back, as a boot script does. The ledgers stay.
func (h *history) reset() {
	files := maps.Clone(h.start)
	maps.Insert(files, h.filesIn(stateFolder))
	h.files, h.person, h.tuned = files, wish{runtimes: map[string]string{}}, map[string]string{}
	h.restart()
}

func (h *history) restart() {
	if h.boot != nil {
		h.boot(h)
	}
}

func (h *history) play() {
	h.say("%s starts", h.releases[h.upgrades])
	for range 4 + h.IntN(9) {
		owner := pick(h, owners...)
		_, isPresent := h.wishes[owner]
		switch roll := h.IntN(10); {
		case roll < 4:
			h.personActs()
		case roll < 6 && isPresent:
			h.ownerRuns(owner, h.wishes[owner])
		case roll < 8 && isPresent:
			h.ownerLeaves(owner, runtimeconfig.Policy{})
		default:
			h.ownerRuns(owner, h.newWish(owner))
		}
		if h.IntN(2) == 0 {
			h.restart()
		}
	}
	h.allLeave()
}

func (h *history) newWish(owner string) wish {
	w := wish{runtimes: map[string]string{owner: "/opt/" + owner + pick(h, "", "", "2")}, cdi: h.IntN(3) == 0}
	if h.IntN(3) == 0 {
		w.runtimes["common"] = "/opt/common"
	}
	if h.IntN(3) == 0 {
		w.standard = pick(h, slices.Sorted(maps.Keys(w.runtimes))...)
	}
	if h.setText != nil {
		w.text = pick(h, "", "", "/text/common", "/text/"+owner)
		w.items = pick(h, nil, nil, []string{"/item/" + owner}, []string{"/item/common", "/item/" + owner})
	}
	return w
}

func (h *history) edits(w wish) []runtimeconfig.Edit {
	in := runtimeconfig.Intent{Default: w.standard}
	for _, name := range slices.Sorted(maps.Keys(w.runtimes)) {
		in.Runtimes = append(in.Runtimes, runtimeconfig.Runtime{Name: name, Binary: w.runtimes[name]})
	}
	if w.cdi {
		in.CDI = ptr.To(true)
	}
	edits := []runtimeconfig.Edit{h.daemonNow().Ensure(in)}
	if w.text != "" {
		edits = append(edits, h.setText(h.daemonNow(), w.text))
	}
	for _, item := range w.items {
		edits = append(edits, h.addItem(h.daemonNow(), item))
	}
	return edits
}

// facts are what the daemon loads, as sentences such as "runtime a is /opt/a".
type facts map[string]bool

func (h *history) look() facts {
	h.Helper()
	if !maps.Equal(h.files, h.seen.files) || h.upgrades != h.seen.upgrades {
		h.seen = sighting{maps.Clone(h.files), h.upgrades, h.inspect()}
	}
	return h.seen.facts
}

// sighting is the last state of the node that was inspected, which is most of a history's cost.
type sighting struct {
	files    testnode.Files
	upgrades int
	facts    facts
}

func (h *history) inspect() facts {
	h.Helper()
	loaded, err := h.daemonNow().Inspect(h.node())
	require.NoError(h, err)
	require.Empty(h, loaded.Findings.Errors())
	known := facts{"default " + loaded.Default: true, "cdi": loaded.CDI.Enabled}
	for name, runtime := range loaded.Runtimes {
		known["runtime "+name], known["runtime "+name+" is "+runtime.Binary] = true, true
	}
	for _, s := range loaded.Settings {
		table := slices.IndexFunc(s.Key, func(name string) bool { return strings.HasPrefix(name, "runtimes") })
		runtime := s.Key[min(table+1, len(s.Key)-1)]
		for text := range strings.SplitSeq(s.Value.String(), `"`) {
			for _, kind := range []string{"/text/", "/item/"} {
				if i := strings.Index(text, kind); i >= 0 {
					known[text[i:]] = true
				}
			}
			if _, path, ok := strings.Cut(text, "/tuned/"); ok {
				known["tuned "+runtime+" "+path] = true
			}
		}
	}
	maps.DeleteFunc(known, func(_ string, holds bool) bool { return !holds })
	return known
}

func (w wish) facts() (list []string) {
	for name, binary := range w.runtimes {
		list = append(list, "runtime "+name+" is "+binary)
	}
	for fact, isWanted := range map[string]bool{"default " + w.standard: w.standard != "", w.text: w.text != "", "cdi": w.cdi} {
		if isWanted {
			list = append(list, fact)
		}
	}
	return append(list, w.items...)
}

// rewrote reports whether a fact is the person's, and may hold only because an owner with this
// wish wrote it again over a third value.
func (w wish) rewrote(fact, whose string) bool {
	return whose == "" && slices.Contains(w.facts(), fact)
}

func (known facts) missing(wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(fact string) bool { return known[fact] })
}

// othersFacts returns what holds now of the wishes of all but one owner, and whose each is.
func (h *history) othersFacts(owner string, known facts) map[string]string {
	whose := map[string]string{}
	for name, w := range h.wishes {
		for _, fact := range w.facts() {
			if name != owner && known[fact] {
				whose[fact] = name
			}
		}
	}
	for _, fact := range h.personsFacts() {
		if known[fact] {
			whose[fact] = ""
		}
	}
	return whose
}

func (h *history) personsFacts() []string {
	list := h.person.facts()
	for runtime, path := range h.tuned {
		list = append(list, "tuned "+runtime+" "+path)
	}
	return list
}

// ownerRuns plans and applies a wish. It may take the default and the text from others, and nothing else.
func (h *history) ownerRuns(owner string, w wish) {
	h.say("%s wants %v", owner, w)
	before := h.look()
	earlier, isPresent := h.wishes[owner]
	isRerun := isPresent && fmt.Sprint(earlier) == fmt.Sprint(w) && len(before.missing(w.facts())) == 0

	plan, err := runtimeconfig.NewPlan(h.node(), owner, h.edits(w)...)
	if h.isRightlyRefused(err) {
		return
	}
	if isRerun {
		require.Empty(h, plan.Diff(), "the wish holds")
	}
	if !h.apply(plan) {
		return
	}
	after := h.look()
	require.Empty(h, after.missing(w.facts()))
	for fact, other := range h.othersFacts(owner, before) {
		isTaken := (w.standard != "" && strings.HasPrefix(fact, "default")) || (w.text != "" && strings.HasPrefix(fact, "/text/"))
		require.True(h, after[fact] || isTaken || earlier.rewrote(fact, other), "%q is lost", fact)
		if !after[fact] && other != "" && fact != "default "+h.builtIn {
			require.True(h, plan.Findings().Has("plan.conflict"), "%q is taken from %s in silence", fact, other)
		}
	}
	h.wishes[owner] = w
	again, err := runtimeconfig.NewPlan(h.node(), owner, h.edits(w)...)
	require.NoError(h, err)
	require.True(h, again.Empty(), "the rerun writes\n%s", again.Diff())
}

// isRightlyRefused accepts the one refusal that a history can meet: the person's default would go.
func (h *history) isRightlyRefused(err error) bool {
	h.Helper()
	refused, ok := errs.As[*runtimeconfig.RefusedError](err)
	isOwnersRuntime := h.person.runtimes[h.person.standard] == "" && !slices.Contains([]string{"", h.builtIn}, h.person.standard)
	if ok && isOwnersRuntime && len(refused.Findings) > 0 && refused.Findings[0].Code.Kind() == runtimeconfig.KindBadRuntime {
		h.say("  is refused")
		return true
	}
	require.NoError(h, err)
	return false
}

func (h *history) ownerLeaves(owner string, policy runtimeconfig.Policy) {
	h.say("%s leaves %+v", owner, policy)
	before := h.look()
	plan, err := runtimeconfig.NewPlan(h.node(), owner, policy.For(runtimeconfig.Revert(h.daemonNow())))
	if h.isRightlyRefused(err) || !h.apply(plan) {
		return
	}
	earlier := h.wishes[owner]
	delete(h.wishes, owner)
	after := h.look()
	for fact, other := range h.othersFacts(owner, before) {
		require.True(h, after[fact] || earlier.rewrote(fact, other), "%q is lost", fact)
	}
	if after["runtime "+owner] {
		require.True(h, plan.Findings().Has("plan.kept"), "its runtime stays in silence")
	}
}

// apply reports whether the plan was made in the end, which a crash may prevent.
func (h *history) apply(plan *runtimeconfig.Plan) bool {
	if *showsDiffs {
		h.say("%s", plan.Diff())
	}
	if h.IntN(40) == 0 && !plan.Empty() {
		return h.crash(plan)
	}
	h.write(plan.Files())
	return true
}

func (h *history) write(changes []runtimeconfig.FileChange) {
	for _, c := range changes {
		h.files[c.Path] = string(c.New)
		if c.Action == runtimeconfig.ActionRemove {
			delete(h.files, c.Path)
		}
	}
}

// oneOff makes a person's edit through a plan without an owner.
func (h *history) oneOff(edit runtimeconfig.Edit) {
	plan, err := runtimeconfig.NewPlan(h.node(), "", edit)
	require.NoError(h, err)
	h.write(plan.Files())
}

func (h *history) personActs() {
	before, daemon := h.look(), h.daemonNow()
	runtime := pick(h, append([]string{"common", h.builtIn}, owners...)...)
	// To put back an owner's value is not to make it one's own.
	isOwnersChoice := slices.ContainsFunc(owners, func(owner string) bool { return h.wishes[owner].standard == runtime })
	switch roll := h.IntN(12); {
	case roll < 1:
		h.upgrades = min(h.upgrades+1, len(h.releases)-1)
		h.say("the daemon becomes %s", h.releases[h.upgrades])
		return
	case roll < 2:
		h.say("a script overwrites the files")
		h.reset()
	case roll < 3:
		h.say("the person adds a runtime")
		h.person.runtimes["own"] = "/opt/own"
		h.oneOff(daemon.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "own", Binary: "/opt/own"}}}))
	case roll < 4 && before["runtime "+runtime] && !before["default "+runtime] && !isOwnersChoice:
		h.say("the person makes %s the default", runtime)
		h.person.standard = runtime
		h.oneOff(daemon.Ensure(runtimeconfig.Intent{Default: runtime}))
	case roll < 5 && h.setText != nil:
		h.say("the person sets a text and adds an item")
		h.person.text, h.person.items = "/text/own", []string{"/item/own"}
		h.oneOff(h.setText(daemon, h.person.text))
		h.oneOff(h.addItem(daemon, h.person.items[0]))
	case roll < 8:
		h.personTunes(runtime, before)
	default:
		chore := pick(h, slices.Sorted(maps.Keys(h.chores))...)
		h.say("the person %s", chore)
		h.chores[chore](h)
		require.Equal(h, before, h.look(), "the chore has changed the meaning")
	}
	h.untouched = false
}

func (h *history) personTunes(runtime string, before facts) {
	hasOption := slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(fact string) bool { return strings.HasPrefix(fact, "tuned "+runtime+" ") })
	if !before["runtime "+runtime] || hasOption || (h.tune != nil && runtime == h.builtIn) {
		return
	}
	h.say("the person tunes %s", runtime)
	h.tuned[runtime] = runtime
	if h.tune != nil {
		h.tune(h, runtime, "/tuned/"+runtime)
		return
	}
	r := h.option("/tuned/" + runtime)
	r.Name = runtime
	h.oneOff(h.daemonNow().Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{r}}))
}

// allLeave ends a history. The person first takes the default off the owners' runtimes.
func (h *history) allLeave() {
	if standard := h.person.standard; standard != "" && standard != h.builtIn {
		h.say("the person makes %s the default", h.builtIn)
		h.person.standard = h.builtIn
		h.oneOff(h.daemonNow().Ensure(runtimeconfig.Intent{Default: h.builtIn}))
	}
	for len(h.wishes) > 0 {
		h.ownerLeaves(pick(h, slices.Sorted(maps.Keys(h.wishes))...), runtimeconfig.Policy{})
	}
	h.restart()
	h.requireOnlyThePersons()
	h.save()

	h.say("the runtimes that the person holds are removed all the same")
	maps.DeleteFunc(h.tuned, func(runtime, _ string) bool { return runtime != h.builtIn })
	for _, owner := range slices.Concat(owners, owners) {
		if _, hasLedger := h.files[stateFolder+"owners/"+owner+".json"]; hasLedger {
			plan, err := runtimeconfig.NewPlan(h.node(), owner, runtimeconfig.Policy{RemoveHeld: true}.For(runtimeconfig.Revert(h.daemonNow())))
			require.NoError(h, err)
			h.write(plan.Files())
		}
	}
	h.restart()
	h.requireOnlyThePersons()
	require.Empty(h, slices.Collect(maps.Keys(maps.Collect(h.filesIn(stateFolder)))), "a ledger is left")
	if end := h.files; h.untouched {
		h.reset()
		require.Equal(h, h.files, end)
	}
}

func (h *history) requireOnlyThePersons() {
	h.Helper()
	end, known := *h, h.look()
	end.files = nil
	end.reset()
	atStart := end.look()
	require.Empty(h, known.missing(h.personsFacts()))
	for fact := range known {
		words := append(strings.Fields(fact), "")
		isInKeptRuntime := (words[0] == "runtime" || words[0] == "tuned") && cmp.Or(h.tuned[words[1]], h.person.runtimes[words[1]]) != ""
		require.True(h, atStart[fact] || isInKeptRuntime || slices.Contains(h.personsFacts(), fact), "%q is left", fact)
	}
}
