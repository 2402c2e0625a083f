package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
)

const (
	// logTimeout limits reading the log, for which the rollback waits.
	logTimeout = 30 * time.Second
	// A wrapper such as RootlessKit adds two lines after the daemon's last.
	maxQuotedLines  = 3
	maxQuotedLength = 1000
)

// daemonLog is what a unit logs from some moment on.
type daemonLog struct {
	root  *Root
	unit  unit
	since time.Time
	// earlierRun is the invocation ID of the run that was there at that moment.
	earlierRun string
}

func (u unit) followLog(root *Root) daemonLog {
	return daemonLog{root: root, unit: u, since: time.Now(), earlierRun: u.invocation(root)}
}

// explain adds to a failure the complaint that the log ends in, if there is one to read.
func (l daemonLog) explain(ctx context.Context, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logTimeout)
	defer cancel()
	lines := complaint(l.latestAttempt(l.read(ctx)))
	if len(lines) == 0 {
		return failure
	}
	for i, line := range lines {
		lines[i] = printable(secret.Text(line))
	}
	return fmt.Errorf("%w; %s logged: %s", withoutAdvice(failure), l.unit.Name, strings.Join(lines, " | "))
}

// logEntry is a line of "journalctl --output=json".
type logEntry struct {
	Message    logMessage `json:"MESSAGE"`
	Invocation string     `json:"_SYSTEMD_INVOCATION_ID"`
}

// logMessage is a string in JSON, or an array of bytes if it has control characters.
type logMessage string

func (m *logMessage) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(m)) == nil {
		return nil
	}
	var raw []byte
	err := json.Unmarshal(text, &raw)
	*m = logMessage(raw)
	return err
}

// read returns the entries of the unit's own processes, without systemd's remarks on them.
func (l daemonLog) read(ctx context.Context) []logEntry {
	journalctl, err := l.unit.systemctl(l.root)
	program, ok := rootfs.LookPath(l.root, "journalctl", systemdPath)
	if err != nil || !ok {
		return nil
	}
	match := []string{"_SYSTEMD_UNIT=" + l.unit.Name}
	if journalctl.user != nil {
		match = []string{"_SYSTEMD_USER_UNIT=" + l.unit.Name, fmt.Sprint("_UID=", journalctl.user.uid)}
	}
	// A user may not read a journal that is kept in memory, so the caller does.
	journalctl.program, journalctl.user = program, nil
	_ = journalctl.command(ctx, "--sync").Run()
	since := fmt.Sprintf("--since=@%d.%06d", l.since.Unix(), l.since.Nanosecond()/1000)
	output, _ := journalctl.command(ctx, append([]string{"--output=json", "--all", since}, match...)...).Output()

	var entries []logEntry
	for line := range strings.Lines(string(output)) {
		var entry logEntry
		if json.Unmarshal([]byte(line), &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

// latestAttempt returns the lines of the run that the activation started. Those before
// it are a shutdown, and those after it systemd's retries, the last perhaps unfinished.
// After a reload there is no new run, and the lines are those of the earlier one.
func (l daemonLog) latestAttempt(entries []logEntry) []string {
	run := ""
	isNew := func(e logEntry) bool { return e.Invocation != l.earlierRun }
	if first := slices.IndexFunc(entries, isNew); first >= 0 {
		entries = entries[first:]
	} else if l.unit.invocation(l.root) != l.earlierRun {
		return nil
	}
	var lines []string
	for _, entry := range entries {
		// journald may lack the ID of a process that is gone already.
		run = cmp.Or(run, entry.Invocation)
		if cmp.Or(entry.Invocation, run) != run {
			break
		}
		lines = append(lines, strings.FieldsFunc(string(entry.Message), func(r rune) bool { return r == '\n' })...)
	}
	return lines
}

var (
	// routineLine is one below the level of an error, from logrus as text or JSON, or from klog.
	routineLine = regexp.MustCompile(`^(time="[^"]*" )?level=(trace|debug|info|warn)|"level":"(trace|debug|info|warn)|^[IW]\d{4} `)
	// noNetworkYet is an error that containerd logs at each start on a node without CNI, and gets over.
	noNetworkYet = regexp.MustCompile(`failed to load cni during init`)
	// crashLine comes before the stack of a Go program.
	crashLine = regexp.MustCompile(`^(panic|fatal error): `)
)

// complaint returns the lines that say why a run failed: its crash, or else its last errors.
// An error that the daemon got over is followed by its routine, and is not among them.
func complaint(lines []string) []string {
	if crash := slices.IndexFunc(lines, crashLine.MatchString); crash >= 0 {
		return lines[crash : crash+1]
	}
	lines = slices.DeleteFunc(lines, noNetworkYet.MatchString)
	start := len(lines)
	for start > 0 && !routineLine.MatchString(lines[start-1]) {
		start--
	}
	return lines[max(start, len(lines)-maxQuotedLines):]
}

// printable shortens a line, and blanks what a terminal would act on.
func printable(line string) string {
	runes := []rune(strings.TrimSpace(line))
	if len(runes) > maxQuotedLength {
		runes = append(runes[:maxQuotedLength], []rune("...")...)
	}
	for i, r := range runes {
		if unicode.IsControl(r) {
			runes[i] = ' '
		}
	}
	return string(runes)
}

// systemctlAdvice is the last sentence of a failed job's message.
var systemctlAdvice = regexp.MustCompile(`\.?\s*See "systemctl .* for details\.`)

// withoutAdvice is err without its advice to read the log.
func withoutAdvice(err error) error {
	return reworded{systemctlAdvice.ReplaceAllString(err.Error(), ""), err}
}

type reworded struct {
	text  string
	cause error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }
