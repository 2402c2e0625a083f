package engine

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Prediction is what one release loads from a launch. It embeds a [Verdict].
type Prediction interface {
	// Summary returns that verdict.
	Summary() *Verdict
	// Again predicts the same release on a launch that has some files rewritten.
	Again(*Launch) (Prediction, error)
	// Settings returns what is in effect, under the keys of this release.
	Settings() *tree.Node
	// Value returns what is in effect at one key, which may be a default.
	Value(key []string) *tree.Node
	// Setting is Value with a name and an origin, which take time to work out.
	Setting(key []string) Setting
	// IsInert reports whether the daemon takes both values of a change alike, as it does
	// a default and no value.
	IsInert(tree.Change) bool
	// Files returns the configuration files that were read, in order.
	Files() []*File

	// Portable returns the key that a setting has in every release, config version and spelling,
	// or nil if it is none that an owner can have. Local returns this release's key for such a
	// key, or nil if it has no such setting. Reported returns a key as Describe spells it. The
	// verdict has all three for a daemon whose keys never change.
	Portable(key []string) []string
	Local(portable []string) []string
	Reported(key []string) []string
	// IsBuiltIn reports whether the daemon has a runtime without any file, which nobody can adopt.
	IsBuiltIn(runtime string) bool

	// HasCDI reports whether the release can give CDI devices to containers.
	HasCDI() bool
	// Model returns all that is in effect, defaults included, under the keys of the daemon's Config.
	Model() (*tree.Node, error)

	// Describe returns what is loaded, and the findings that do not decide the outcome.
	// The engine fills in what the verdict says.
	Describe() (*runtimeconfig.Effective, []Finding)
}

// Setting is a value in effect, which is nil if there is none.
type Setting struct {
	// Name is the key as a message should spell it.
	Name   string
	Value  *tree.Node
	Origin runtimeconfig.Origin
}

// Verdict says whether a release starts, and why not.
type Verdict struct {
	// Title names the release in a message, such as "containerd 1.7.35".
	Title   string
	Outcome runtimeconfig.Outcome
	// Faults are the reasons for an outcome other than Runs.
	Faults []Finding
	// Unreadable is set if some file is beyond this release, so that no edit can be trusted.
	Unreadable bool
	// Unlikely is set if the files seem to be written for another release.
	Unlikely bool
	// RuntimesKey and DefaultKey are where the settings have the runtimes, and the default's name.
	RuntimesKey, DefaultKey []string

	daemon string
	// unseen has a finding for each import that is not mounted.
	unseen []Finding
}

// Summary implements [Prediction].
func (v *Verdict) Summary() *Verdict { return v }

// Portable implements [Prediction].
func (*Verdict) Portable(key []string) []string { return key }

// Local implements [Prediction].
func (*Verdict) Local(portable []string) []string { return portable }

// Reported implements [Prediction].
func (*Verdict) Reported(key []string) []string { return key }

// IsInert implements [Prediction] for a daemon to which every change counts.
func (*Verdict) IsInert(tree.Change) bool { return false }

// NewVerdict starts a verdict with what the service manager has against the daemon's service.
func (l *Launch) NewVerdict(title string, runtimesKey, defaultKey []string) Verdict {
	v := Verdict{Title: title, Outcome: runtimeconfig.Runs, RuntimesKey: runtimesKey, DefaultKey: defaultKey}
	v.daemon = l.Title
	if len(l.obstacles) > 0 {
		v.Outcome, v.Faults = runtimeconfig.Exits, slices.Clone(l.obstacles)
	}
	for _, doubt := range l.Command.Doubts {
		if doubt.Fatal {
			v.Exit(Problem(l.Codes.BrokenService, doubt.Position, "%s", doubt.Cause).Do("Correct the service's files."))
		}
	}
	return v
}

// Fail records a fault, and the outcome that it leads to.
func (v *Verdict) Fail(outcome runtimeconfig.Outcome, f Finding) {
	if IsWorse(outcome, v.Outcome) {
		v.Outcome = outcome
	}
	consequence := " exits"
	if outcome == runtimeconfig.NoCRI {
		consequence = " serves no CRI"
	}
	cause, _, _ := strings.Cut(f.Message, "; did you mean")
	f.Message = cause + ", so " + v.daemon + consequence + f.Message[len(cause):]
	v.Faults = append(v.Faults, f)
}

// ManyFaults is the number from which a driver need not name further faults with the same outcome. A list
// can hold half a million, and each finding takes a kilobyte.
const ManyFaults = 100

// Exit records a fault on which the daemon exits.
func (v *Verdict) Exit(f Finding) { v.Fail(runtimeconfig.Exits, f) }

// RefuseFile records why the daemon exits without having read a file.
func (v *Verdict) RefuseFile(f Finding) {
	v.Unreadable = true
	v.Exit(f)
}

var outcomesWorstFirst = []runtimeconfig.Outcome{runtimeconfig.Exits, runtimeconfig.NoCRI, runtimeconfig.Runs}

// IsWorse reports whether a daemon does less with the outcome a than with b.
func IsWorse(a, b runtimeconfig.Outcome) bool { return rank(a) < rank(b) }

func rank(o runtimeconfig.Outcome) int { return slices.Index(outcomesWorstFirst, o) }

// unfit is the fitness of a release that the files cannot be meant for.
const unfit = -1

// fitness rates how likely it is that the files were written for a release.
func fitness(p Prediction) int {
	v := p.Summary()
	if v.Unreadable || v.Unlikely {
		return unfit
	}
	return rank(v.Outcome)
}

// likeliest returns the newest release that starts, or else the one that comes closest.
func likeliest(all []Prediction) Prediction {
	starts := func(p Prediction) bool { return fitness(p) > rank(runtimeconfig.Exits) }
	if i := slices.IndexFunc(all, starts); i >= 0 {
		return all[i]
	}
	return fittest(all)[0]
}

// fittest returns the releases that do best with the files.
func fittest(all []Prediction) []Prediction {
	best := fitness(slices.MaxFunc(all, func(a, b Prediction) int { return fitness(a) - fitness(b) }))
	return slices.DeleteFunc(slices.Clone(all), func(p Prediction) bool { return fitness(p) < best })
}

// Targets returns the releases on which an edit must be right, the newest first.
func (l *Launch) Targets() ([]Prediction, error) {
	all, err := l.predict()
	if err != nil {
		return nil, err
	}
	return fittest(all), nil
}

// Likeliest returns the prediction that a report shows.
func (l *Launch) Likeliest() (Prediction, error) {
	all, err := l.predict()
	if err != nil {
		return nil, err
	}
	return likeliest(all), nil
}

// Comparable returns the prediction to compare with an earlier one, which may be nil. That is the same release's,
// since two releases differ where no file does. Without an earlier one that starts, it is the first of the targets.
func (l *Launch) Comparable(earlier Prediction) (Prediction, error) {
	all, err := l.predict()
	if err != nil {
		return nil, err
	}
	if earlier != nil && earlier.Summary().Outcome != runtimeconfig.Exits {
		isSameRelease := func(p Prediction) bool { return p.Summary().Title == earlier.Summary().Title }
		if i := slices.IndexFunc(all, isSameRelease); i >= 0 && fitness(all[i]) != unfit {
			return all[i], nil
		}
	}
	return fittest(all)[0], nil
}

// Candidates returns the releases whose rules may apply: the stated one, or else the guesses.
func (l *Launch) Candidates(guesses []release.Number) []release.Number {
	if l.Release == 0 {
		return guesses
	}
	return []release.Number{max(l.Release, l.Oldest)}
}

// PredictEach returns a prediction for each of the launch's [Launch.Candidates].
func PredictEach[P Prediction](l *Launch, guesses []release.Number, predict func(release.Number) (P, error)) (all []Prediction, err error) {
	for _, number := range l.Candidates(guesses) {
		p, err := predict(number)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}
