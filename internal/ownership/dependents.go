package ownership

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// dependents returns a digest of each file that the daemon reads because of what a claim wrote.
func (t *tenure) dependents(node fs.FS, c ledger.Claim) map[string]string {
	if c.Kind != ledger.Wrote || t.Dependents == nil {
		return nil
	}
	var digests map[string]string
	for _, name := range t.Dependents(t.On(node), c.Key, c.Value.Node) {
		if content := contentOf(node, name); len(content) > 0 {
			if digests == nil {
				digests = map[string]string{}
			}
			digests[name] = digestOf(content)
		}
	}
	return digests
}

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// noteDependents has each new claim list the files that were there before it, and so do not rely on it.
func (t *tenure) noteDependents(now claims) {
	for i, c := range now {
		if earlier := t.had.find(c.Kind, c.Key); earlier != nil {
			now[i].Found = earlier.Found
		} else {
			now[i].Found = t.dependents(t.base.node, c)
		}
	}
}

// withoutWhatFilesNeed leaves the owner its claims on the settings that other people's files
// have come to depend on, and returns the rest.
func (t *tenure) withoutWhatFilesNeed(own claims, records []ledger.Record) (rest claims) {
	for _, c := range own {
		name := t.newDependent(c, records)
		if name == "" || t.plan.RemoveHeld || !t.disk.holds(c) {
			rest = append(rest, c)
			continue
		}
		t.left = append(t.left, c)
		t.remarks[tree.FormatPath(c.Key)] = engine.Problem(codeKept, t.disk.place(c.Key),
			"%s stays, since %s depends on it", t.disk.get(c.Key).Name, name).
			Do("To remove it all the same, revert with Policy.RemoveHeld (-remove-held).").Warning()
	}
	return rest
}

// newDependent returns a file that someone has added or changed since a claim was made, or "".
func (t *tenure) newDependent(c ledger.Claim, records []ledger.Record) string {
	digests := t.dependents(t.base.node, c)
	// A ledger from the first release knows only the files that it has records of.
	if len(holdingsOf(t.Launch, t.plan.Book, t.Owner)) == 0 {
		c.Found = map[string]string{}
		for _, r := range records {
			c.Found[r.Path] = digestOf(r.Before)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		if c.Found[name] != digests[name] {
			return name
		}
	}
	return ""
}
