package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	askInterval = 100 * time.Millisecond
	// startTimeout is how long a daemon that was just started may take to answer.
	startTimeout = 30 * time.Second
	// reloadTimeout is how long one that answers may take to act on a reload.
	reloadTimeout = 5 * time.Second
)

// Check returns a function for [host.ApplyOptions.Check]. It waits up to 30
// seconds for the node's daemon to answer, and fails unless the daemon serves CRI
// and has the runtimes and the default that its files declare. A containerd whose
// files disable CRI only has to answer.
func Check(root *host.Root, node *host.Node) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := checkArguments(ctx, root, node); err != nil {
			return err
		}
		var cause error
		for start := time.Now(); ; {
			retryFor, err := checkOnce(ctx, root, node)
			if err == nil || time.Since(start) >= retryFor {
				return err
			}
			// An attempt that ctx cut short says less than the one before it.
			if cause == nil || ctx.Err() == nil {
				cause = err
			}
			select {
			case <-ctx.Done():
				return fmt.Errorf("%w: %w", ctx.Err(), cause)
			case <-time.After(askInterval):
			}
		}
	}
}

// checkOnce compares the daemon with its files. With an error, it returns how long
// a retry is worthwhile: a daemon may yet open its socket, but a failed CRI stays failed.
func checkOnce(ctx context.Context, root *host.Root, node *host.Node) (retryFor time.Duration, err error) {
	files, err := node.Daemon.Inspect(root)
	if err != nil {
		return 0, err
	}
	running, err := ask(ctx, root, files)
	switch {
	case errors.Is(err, errNoSocket) || errors.Is(err, errors.ErrUnsupported):
		return 0, errors.Join(err, describe(files.Findings.Errors()))
	case err != nil && files.Outcome == runtimeconfig.Exits:
		return reloadTimeout, errors.Join(err, describe(files.Findings.Errors()))
	case err != nil:
		return startTimeout, err
	}
	// Other settings are left out: a reload does not end an earlier difference in those.
	c := newComparison(root, node, files, running)
	c.compareRuntimes()
	findings := c.findings
	if findings.Has(codeNoCRI) {
		return 0, describe(findings)
	}
	// A daemon can have more runtimes than we know of, as from a wrapper's flags.
	isUndeclared := func(f runtimeconfig.Finding) bool { return f.Code == codeUndeclaredRuntime }
	return reloadTimeout, describe(slices.DeleteFunc(findings, isUndeclared))
}

// describe joins findings into one error. It returns nil if there are none.
func describe(findings runtimeconfig.Findings) error {
	if len(findings) == 0 {
		return nil
	}
	var causes []string
	for _, f := range findings {
		if f.File != "" {
			f.Message = f.Position.String() + ": " + f.Message
		}
		causes = append(causes, f.Message)
	}
	return errors.New(strings.Join(causes, "; "))
}
