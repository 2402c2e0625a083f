package ownership

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// isAsked reports whether the plan's edits name a setting, or the runtime that it is in.
func (t *tenure) isAsked(key []string) bool {
	name := t.disk.runtimeOf(key)
	isNamed := slices.ContainsFunc(t.runtimes, func(r runtimeconfig.Runtime) bool { return r.Name == name })
	return isNamed || slices.ContainsFunc(t.asks, func(ask []string) bool { return tree.HasPrefix(ask, key) })
}

// claimsAfter returns the owner's claims once the daemon has gone from base to final.
func (t *tenure) claimsAfter(final *view) claims {
	if t.Owner == "" {
		return nil
	}
	now := slices.Concat(t.askedIn(final), t.conceded)
	changes := writtenBetween(t.base, final)
	t.heirs.forgetLost(changes)
	t.heirs.stack(changes)
	for _, c := range t.left {
		if rewritten := changes.find(ledger.Wrote, c.Key); rewritten != nil && !isOnItem(c) {
			rewritten.Previous = c.Previous
		} else if t.remainsIn(final)(c) || t.left.creates(final, c.Key) {
			changes = append(changes, c)
		}
	}
	if t.plan.Adopt {
		changes = t.adopt(final, now, changes)
	}
	for _, r := range t.runtimes {
		created := changes.find(ledger.Created, final.runtimeKey(r.Name))
		if created != nil && t.base.runtime(r.Name) == nil {
			created.Parent = parentOf(r)
			changes = markInherited(changes, created.Key, r)
		}
	}
	return append(now, changes...)
}

// askedIn returns a claim on each setting that the edits name, with the value that it has in the end.
func (t *tenure) askedIn(final *view) (asked claims) {
	ask := func(key []string, value *tree.Node) {
		if earlier := asked.find(ledger.Asked, key); earlier == nil {
			asked = append(asked, newClaim(ledger.Asked, key, value, nil))
		} else if earlier.Value.Is(tree.Array) {
			items := earlier.Value.Strings()
			earlier.Value.Node = tree.NewStrings(append(items, except(value.Strings(), items)...))
		}
	}
	for _, r := range t.runtimes {
		ask(final.runtimeKey(r.Name), nil)
		for below, value := range final.runtime(r.Name).Leaves() {
			if named := namedPart(r, below, value); named != nil {
				ask(slices.Concat(final.runtimeKey(r.Name), below), named)
			}
		}
	}
	for _, key := range t.asks {
		list, item := key[:len(key)-1], key[len(key)-1]
		if value := final.get(key).Value; value != nil && !value.Is(tree.Table) {
			ask(key, value)
		} else if len(list) > 0 && slices.Contains(final.get(list).Value.AsList().Strings(), item) {
			ask(list, tree.NewStrings([]string{item}))
		} else if earlier := t.had.find(ledger.Asked, key); earlier != nil && final.holds(*earlier) {
			ask(key, earlier.Value.Node) // it has become the default
		}
	}
	return asked
}

// namedPart returns what an intent's runtime states of one of its values, or nil if it inherits it all.
func namedPart(r runtimeconfig.Runtime, key []string, value *tree.Node) *tree.Node {
	for option := range r.Options {
		if slices.ContainsFunc(key, func(k string) bool { return strings.EqualFold(k, option) }) {
			return value
		}
	}
	named := slices.Concat([]string{r.Binary}, r.Args, r.Annotations, r.PodAnnotations)
	for _, arg := range r.Args {
		named = append(named, strings.TrimPrefix(arg, "--")) // as Podman keeps it
	}
	if items := common(value.Strings(), named); len(items) > 0 {
		return tree.NewStrings(items)
	}
	if text := value.Str(); text != "" && slices.Contains([]string{r.Binary, r.Type, r.Snapshotter}, text) {
		return value
	}
	// Every daemon that has the setting gives it this key.
	if r.PrivilegedWithoutHostDevices != nil && key[0] == "privileged_without_host_devices" {
		return value
	}
	return nil
}

// NoteIntent implements [engine.Tenure].
func (t *tenure) NoteIntent(in runtimeconfig.Intent) runtimeconfig.Intent {
	asks := func(key []string) bool {
		if key == nil || t.Concedes(key) {
			return key == nil
		}
		t.asks = append(t.asks, key)
		return true
	}
	if in.Default != "" && !asks(t.disk.defaultKey) {
		in.Default = ""
	}
	if in.CDI != nil && !asks(t.CDIKey) {
		in.CDI = nil
	}
	if in.CDISpecDirs != nil && !asks(t.SpecDirsKey) {
		in.CDISpecDirs = nil
	}
	t.runtimes = append(t.runtimes, in.Runtimes...)
	return in
}

// NoteAsks implements [engine.Tenure].
func (t *tenure) NoteAsks(keys [][]string) { t.asks = append(t.asks, keys...) }

// Write implements [engine.Tenure].
func (t *tenure) Write(result *engine.Result) error {
	if result == nil {
		return nil
	}
	for _, w := range result.Writes {
		name, err := rootfs.Resolve(t.plan.Draft, w.Name)
		if err != nil {
			return err
		}
		authorship := t.plan.Written[name]
		if !w.IsPredicted {
			authorship = max(authorship, review.Unpredicted)
		}
		if w.Content == nil {
			err = t.draft.Remove(w.Name, w.WriteOptions)
		} else {
			err = t.draft.Write(w.Name, w.Content, w.WriteOptions)
		}
		if err != nil {
			return err
		}
		if w.IsNotAdoptable {
			t.plan.NotAdoptable = append(t.plan.NotAdoptable, name)
		}
		t.plan.Written[name], t.written[name] = authorship, true
	}
	t.edits++
	for _, f := range result.Findings {
		if f.IsAdvice {
			t.advice = append(t.advice, f)
		} else {
			t.draft.Report(engine.Public([]engine.Finding{f})...)
		}
	}
	return nil
}

// reportAdvice reports what the edits have said of the daemon's state, as far as the last one leaves it so.
func (t *tenure) reportAdvice(final *view) {
	advice := t.advice
	if t.edits > 1 && len(advice) > 0 {
		_, present := final.Describe()
		advice = engine.Remaining(advice, present)
	}
	t.draft.Report(engine.Public(advice)...)
}
