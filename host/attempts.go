package host

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	attemptsName    = "catch-up"
	attemptsVersion = 1
)

// attempts is the stored list of the daemons that were activated for being behind
// their files, and have not been seen in step since. Its JSON form is permanent.
type attempts struct {
	Version int       `json:"version"`
	Daemons []attempt `json:"daemons"`
}

// attempt is the latest activation of one such daemon.
type attempt struct {
	unit
	// Differences has a digest of each finding that the activation was to end.
	Differences []string `json:"differences"`
	// Invocation is systemd's ID for the run of the unit before the activation, if known.
	Invocation string `json:"invocation,omitempty"`
}

// with returns the attempt with more differences.
func (a attempt) with(lag *Lag) attempt {
	for _, f := range lag.Findings {
		a.Differences = append(a.Differences, digest(f))
	}
	a.Differences = slices.Compact(slices.Sorted(slices.Values(a.Differences)))
	return a
}

// digest leaves out the position, since a line that moves makes no new difference. It also leaves
// out the text of an error, which quotes the daemon and may be another at each start.
func digest(f runtimeconfig.Finding) string {
	if f.Severity == runtimeconfig.SeverityError {
		f.Message = ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(string(f.Code)+" "+f.Message)))
}

// covers reports whether the attempt was made for each of the differences.
func (a attempt) covers(lag *Lag) bool {
	isNew := func(f runtimeconfig.Finding) bool { return !slices.Contains(a.Differences, digest(f)) }
	return !slices.ContainsFunc(lag.Findings, isNew)
}

// mayHaveRestarted is false if systemd shows that the attempt never came to a restart.
func (a attempt) mayHaveRestarted(root *Root) bool {
	return a.Invocation == "" || a.Invocation != a.invocation(root)
}

func (d disk) attemptsPath() string { return path.Join(d.state, attemptsName) }

func (d disk) loadAttempts() ([]attempt, error) {
	if d.state == "" {
		return nil, nil
	}
	text, err := d.read(d.attemptsPath())
	if err != nil || text == nil {
		return nil, err
	}
	var stored attempts
	if json.Unmarshal(text, &stored) != nil || stored.Version != attemptsVersion {
		return nil, fmt.Errorf("%s is corrupt, or a newer program wrote it: remove it, which allows one more restart",
			d.attemptsPath())
	}
	return stored.Daemons, nil
}

// loadAttempt returns one without differences if the unit has none.
func (d disk) loadAttempt(u unit) (attempt, error) {
	all, err := d.loadAttempts()
	if i := slices.IndexFunc(all, func(a attempt) bool { return a.unit == u }); i >= 0 {
		return all[i], nil
	}
	return attempt{unit: u}, err
}

// saveAttempt replaces the unit's attempt. One without differences removes it.
func (d disk) saveAttempt(tried attempt) error {
	all, err := d.loadAttempts()
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(a attempt) bool { return a.unit == tried.unit })
	switch {
	case len(tried.Differences) > 0:
		kept = append(kept, tried)
	case len(kept) == len(all):
		return nil
	case len(kept) == 0:
		return d.remove(d.attemptsPath())
	}
	if d.state == "" {
		return errors.New("no restart can be recorded: make the state folder writable, or choose another (-state)")
	}
	text, err := json.MarshalIndent(attempts{attemptsVersion, kept}, "", "  ")
	if err != nil {
		return err
	}
	if err := d.makeFolder(d.state); err != nil {
		return err
	}
	return d.replace(d.attemptsPath(), append(text, '\n'), attributes{Mode: 0o600, UID: -1, GID: -1}, nil)
}
