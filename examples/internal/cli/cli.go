// Package cli holds what the node programs share: their flags, the sample node,
// and how they show and apply a plan.
//
// A program prints its diff on standard output and all else on standard error.
// It exits with 0 when done, 1 when it refuses or finds errors, and 2 on wrong usage.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// ErrUsage marks an error as wrong usage.
var ErrUsage = errors.New("wrong usage")

// Program is one run on one node.
type Program struct {
	Root *host.Root
	// Out takes the diffs.
	Out io.Writer
	// Applies is set by -apply.
	Applies bool
	// PrintsJSON has each plan, or the error that ends the program, printed as one line of JSON.
	PrintsJSON bool
	// CatchesUp has -restart activate a daemon that is behind its files, even if none changes.
	CatchesUp bool
	// Differs is set once a plan has changed a file, or would.
	Differs bool

	dir, daemon, release string
	parts                host.OpenOptions
	hasPrinted           bool
	restart              bool
	policy               runtimeconfig.Policy
}

// Main adds the shared flags to the program's own, opens the node and calls run.
func Main(run func(context.Context, *Program) error) {
	p := &Program{Out: os.Stdout, parts: host.OpenOptions{Mounts: map[string]string{}}}
	flag.StringVar(&p.dir, "root", "", "the `folder` that is the node's /, or a bundle (default: a built-in sample node)")
	flag.Func("mount", "`NODEPATH=HERE`: a part of the node and where it is mounted; may be repeated", p.addMount)
	flag.StringVar(&p.parts.State, "state", "", "the node's `folder` for ledgers (default /var/lib/runtimeconfig)")
	flag.StringVar(&p.daemon, "daemon", "", "containerd, docker, crio or podman (default: discovered)")
	flag.StringVar(&p.release, "release", "", "the daemon's release, `X.Y.Z` (default: discovered)")
	flag.BoolVar(&p.Applies, "apply", false, "write the changes")
	flag.BoolVar(&p.restart, "restart", false,
		"with -apply: reload or restart the daemon, and roll back if it does not come up")
	flag.StringVar(&p.policy.DropIn, "drop-in", "", "write this `file` of the node, and the main file only to import it")
	flag.BoolVar(&p.policy.Transient, "transient", false, "accept an edit that the node's provisioner undoes at boot")
	flag.BoolVar(&p.policy.Adopt, "adopt", false, "take ownership of what the change names and the node already has")
	flag.BoolVar(&p.policy.RefuseConflicts, "refuse-conflicts", false, "refuse to take a value from another owner")
	flag.BoolVar(&p.policy.RemoveHeld, "remove-held", false, "remove the owner's runtimes even if others built on them")
	flag.BoolVar(&p.policy.EditFlags, "edit-flags", false, "where a flag of the daemon decides a setting, change the flag")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, explainLingering)
	err := p.run(ctx, run)
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, err)
	var refused *runtimeconfig.RefusedError
	if errors.As(err, &refused) && slices.ContainsFunc(refused.Findings, hasFix) {
		fmt.Fprintln(os.Stderr, `"doctor -fix -apply" can fix this.`)
	} else if refused != nil && slices.ContainsFunc(refused.Findings, hasFlagFix) {
		fmt.Fprintln(os.Stderr, `"doctor -fix -edit-flags -apply" can fix this.`)
	}
	if p.PrintsJSON && !p.hasPrinted {
		p.printFailure(err)
	}
	if errors.Is(err, ErrUsage) {
		flag.Usage()
		os.Exit(2)
	}
	os.Exit(1)
}

// explainLingering speaks if the program outlives a signal, as it does to see a restart through.
func explainLingering() {
	time.Sleep(2 * time.Second)
	signal.Reset(os.Interrupt)
	fmt.Fprintln(os.Stderr, "Stopping once the change is settled. Ctrl-C leaves that to the next run.")
}

func hasFix(f runtimeconfig.Finding) bool     { return f.Fix != nil }
func hasFlagFix(f runtimeconfig.Finding) bool { return f.FlagFix != nil }

// releasePattern matches "1.7.35", and a package's version such as "5:28.2.2-1~debian".
var releasePattern = regexp.MustCompile(`^(\d+:)?v?\d+(\.\d+)*([-+~].*)?$`)

// CheckRelease refuses a flag's value that is neither empty nor a release.
func CheckRelease(release string) error {
	if release != "" && !releasePattern.MatchString(release) {
		return fmt.Errorf("%w: %q is not a release of the form X.Y.Z", ErrUsage, release)
	}
	return nil
}

func (p *Program) checkFlags() error {
	daemons := []runtimeconfig.DaemonName{"", runtimeconfig.Containerd, runtimeconfig.Docker, runtimeconfig.CRIO, runtimeconfig.Podman}
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("%w: unexpected argument %q", ErrUsage, flag.Arg(0))
	case !slices.Contains(daemons, runtimeconfig.DaemonName(p.daemon)):
		return fmt.Errorf("%w: -daemon is containerd, docker, crio or podman, not %q", ErrUsage, p.daemon)
	case p.dir != "" && p.parts.Mounts["/"] != "":
		return fmt.Errorf("%w: -root and -mount both name the node's /", ErrUsage)
	case p.restart && p.isSample():
		return fmt.Errorf("%w: -restart needs -root, since the sample node runs no daemon", ErrUsage)
	}
	return CheckRelease(p.release)
}

func (p *Program) run(ctx context.Context, run func(context.Context, *Program) error) (err error) {
	if err := p.checkFlags(); err != nil {
		return err
	}
	if p.isSample() {
		fmt.Fprintln(os.Stderr, "Using a throwaway sample node. For a real one, pass -root.")
		if p.dir, err = os.MkdirTemp("", "sample-node-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(p.dir)) }()
		if err := writeSample(p.dir); err != nil {
			return err
		}
	}
	if p.Root, err = p.open(); err != nil {
		return err
	}
	return errors.Join(run(ctx, p), p.Root.Close())
}

// open opens the node. A file in place of its root is a bundle.
func (p *Program) open() (*host.Root, error) {
	if info, err := os.Stat(p.dir); err == nil && info.Mode().IsRegular() {
		if len(p.parts.Mounts) > 0 || p.parts.State != "" {
			return nil, fmt.Errorf("%w: a bundle has its own mounts and state folder", ErrUsage)
		}
		archive, err := os.ReadFile(p.dir)
		if err != nil {
			return nil, err
		}
		return host.OpenBundle(p.dir, archive)
	}
	if p.dir != "" {
		p.parts.Mounts["/"] = p.dir
	}
	return host.OpenWith(p.parts)
}

func (p *Program) isSample() bool { return p.dir == "" && len(p.parts.Mounts) == 0 }

func (p *Program) addMount(value string) error {
	name, here, _ := strings.Cut(value, "=")
	if !path.IsAbs(name) || here == "" || p.parts.Mounts[name] != "" {
		return errors.New("give each absolute path of the node once, as in /etc/containerd=/host/etc/containerd")
	}
	p.parts.Mounts[name] = here
	return nil
}

// Dir returns the folder that is the node's root, or "" if that is not mounted.
func (p *Program) Dir() string { return p.parts.Mounts["/"] }

// Discover finds the daemon, as far as -daemon and -release leave it open.
func (p *Program) Discover(ctx context.Context) (*host.Node, error) {
	return p.Root.Discover(ctx, &host.DiscoverOptions{Daemon: runtimeconfig.DaemonName(p.daemon), Release: p.release})
}
