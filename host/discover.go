package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/kubelet"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// DiscoverOptions state what need not be discovered.
type DiscoverOptions struct {
	// Daemon is taken even if the kubelet uses another, or the node shows no sign of it.
	Daemon runtimeconfig.DaemonName
	// Release is the daemon's release, such as "1.7.35".
	Release string
}

// Node is a node's container daemon, and how it is run.
type Node struct {
	// Daemon is a containerd.Daemon, a docker.Daemon, a crio.Daemon or a podman.Daemon. Its
	// release is empty if nothing on the node tells it.
	Daemon runtimeconfig.Daemon
	// Unit is the systemd unit whose restart puts a change into effect, such as "k3s.service". On EKS
	// that may be nodeadm's, which writes containerd's file and then restarts it.
	Unit string
	// User owns the unit of a rootless daemon, and is otherwise empty.
	User string
	// Distribution names what provisions the daemon, such as "k3s" or "EKS AL2023". It is empty on a plain node.
	Distribution string
	// Findings concern the choice of daemon, such as that the kubelet does not use it.
	Findings runtimeconfig.Findings
}

// The ways in which [Root.Discover] finds no answer.
var (
	// ErrNoDaemon means that the node has none of the daemons, or that its kubelet uses another.
	ErrNoDaemon = errors.New("no daemon was found")
	// ErrAmbiguous means that there are several. The error's text lists them.
	ErrAmbiguous = errors.New("the daemon is ambiguous")
)

// Discover finds the daemon that the kubelet uses, or else the only one present.
// Podman counts only on a node that has no other.
// It reads files and executes nothing. After [ErrNoDaemon] or [ErrAmbiguous], name
// the daemon in opts.
func (r *Root) Discover(ctx context.Context, opts *DiscoverOptions) (*Node, error) {
	if err := r.checkCall(ctx); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	asked := r.view.complete(*cmp.Or(opts, &DiscoverOptions{}))
	if _, err := release.Parse(asked.Release); err != nil {
		return nil, err
	}
	candidates := findCandidates(r)
	k, kubeletErr := kubelet.Read(r)
	used := usedBy(r, k, candidates)
	name := cmp.Or(asked.Daemon, used)
	if name == "" && k != nil && k.Endpoint.Text != "" {
		return nil, fmt.Errorf("%s: %w at %s, which the kubelet uses; name the daemon%s",
			k.Endpoint.Position, ErrNoDaemon, k.Endpoint.Text, listing(present(candidates)))
	}
	if podman := findPodman(r); name == runtimeconfig.Podman || isOnlyEngine(podman, candidates) {
		candidates = append(candidates, podman)
	}
	if name == "" && len(present(candidates)) == 0 && rootfs.IsPartial(r) {
		return nil, fmt.Errorf("%w: its files may be %w; mount them, or name the daemon", ErrNoDaemon, rootfs.ErrUnseen)
	}
	if name == "" && k == nil && kubeletErr == nil {
		candidates = withoutBackEnd(r, present(candidates))
	}
	chosen, err := choose(candidates, name)
	if err != nil {
		return nil, errors.Join(err, kubeletErr)
	}
	node := chosen.node(r, asked.Release)
	// The kubelet's files are missing until the node joins a cluster.
	if kubeletErr != nil && !rootfs.IsMissing(kubeletErr) && !rootfs.IsUnseen(kubeletErr) {
		node.Findings = append(node.Findings, unreadableKubelet(kubeletErr))
	}
	if other := usedInstead(r, k, used, node.Daemon); other != "" {
		node.Findings = append(node.Findings, runtimeconfig.Finding{
			Code: codeDaemonUnused, Severity: runtimeconfig.SeverityWarning,
			Position: runtimeconfig.Position(k.Endpoint.Position),
			Message:  fmt.Sprintf("the kubelet does not use %s: it uses %s", chosen.name, other),
			Remedy:   "Configure the daemon that the kubelet uses, if the change is meant for pods.",
		})
	}
	return node, nil
}

// isOnlyEngine reports whether the node has no other daemon than Podman, which reads /etc/docker/certs.d itself.
func isOnlyEngine(podman candidate, others []candidate) bool {
	found := present(others)
	hasOnlyDockersFolder := len(found) == 1 && found[0].name == runtimeconfig.Docker && found[0].evidence == hinted
	return len(found) == 0 || (hasOnlyDockersFolder && isRunnable(podman))
}

// usedInstead describes the kubelet's daemon if that is surely not this one.
func usedInstead(fsys fs.FS, k *kubelet.Kubelet, used runtimeconfig.DaemonName, daemon runtimeconfig.Daemon) string {
	switch {
	// Nobody who names Podman expects a kubelet to use it.
	case daemon.Name() == runtimeconfig.Podman:
		return ""
	case used != daemon.Name():
		return string(used)
	// The kubelet reaches Docker through a shim, which has a socket of its own.
	case used == runtimeconfig.Docker:
		return ""
	}
	if socket := socketOf(fsys, daemon); socket != "" && socket != resolveSocket(fsys, k.Endpoint.Text) {
		return fmt.Sprintf("another %s, at %s", used, k.Endpoint.Text)
	}
	return ""
}

// socketOf returns where a daemon serves, or "" if that is not known.
func socketOf(fsys fs.FS, daemon runtimeconfig.Daemon) string {
	loaded, err := daemon.Inspect(fsys)
	if err != nil || loaded.Socket == "" || loaded.Outcome == runtimeconfig.Exits {
		return ""
	}
	if service.HidesUnits(fsys) || loaded.Findings.Has(review.CodeUnseen) {
		return "" // A flag or an import may move it.
	}
	return resolveSocket(fsys, loaded.Socket)
}

// resolveSocket takes /var/run for /run even where a copy of a node lacks that link.
func resolveSocket(fsys fs.FS, name string) string {
	resolved, _ := rootfs.Resolve(fsys, name)
	if rest, ok := strings.CutPrefix(resolved, "/var/run/"); ok {
		return "/run/" + rest
	}
	return resolved
}

func unreadableKubelet(err error) runtimeconfig.Finding {
	finding := runtimeconfig.Finding{
		Code: codeKubeletUnreadable, Severity: runtimeconfig.SeverityWarning,
		Message: "the kubelet's settings are not fully known: " + err.Error(),
		Remedy:  "Mend the file, or make it readable.",
	}
	if source, ok := errs.As[*runtimeconfig.SourceError](err); ok {
		finding.Position = runtimeconfig.Position{File: source.File, Line: source.Line, Column: source.Column}
	} else if failed, ok := errs.As[*fs.PathError](err); ok {
		finding.File = failed.Path
	}
	return finding
}

// usedBy returns the kubelet's daemon, or "" if that is not known.
func usedBy(fsys fs.FS, k *kubelet.Kubelet, candidates []candidate) runtimeconfig.DaemonName {
	switch {
	case k == nil || k.Endpoint.Text == "":
		return ""
	case k.Endpoint.Text == kubelet.Dockershim:
		return runtimeconfig.Docker
	}
	socket := resolveSocket(fsys, k.Endpoint.Text)
	switch path.Base(socket) {
	case "containerd.sock":
		return runtimeconfig.Containerd
	case "crio.sock":
		return runtimeconfig.CRIO
	case "cri-dockerd.sock", "cri-docker.sock":
		return runtimeconfig.Docker
	}
	// Some nodes have containerd serve at dockershim's old address.
	for _, c := range present(candidates) {
		if socketOf(fsys, c.daemon("")) == socket {
			return c.name
		}
	}
	if strings.Contains(path.Base(socket), "docker") {
		return runtimeconfig.Docker
	}
	return ""
}

// choose returns the one candidate that is present, among those with the name if one is given.
func choose(candidates []candidate, name runtimeconfig.DaemonName) (candidate, error) {
	if name == "" {
		return onlyOne(present(candidates))
	}
	named := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.name != name })
	if len(named) == 0 {
		return candidate{}, fmt.Errorf("daemon %q is none of %s, %s, %s and %s",
			name, runtimeconfig.Containerd, runtimeconfig.Docker, runtimeconfig.CRIO, runtimeconfig.Podman)
	}
	found := present(named)
	switch {
	case len(found) == 0:
		return named[0], nil
	case len(found) == 1, found[0].user == "":
		// A name means the system's daemon before any user's.
		return found[0], nil
	default:
		return candidate{}, fmt.Errorf("%w, as several users run %s%s", ErrAmbiguous, name, listing(found))
	}
}

// onlyOne is choose where neither the caller nor a kubelet names the daemon.
func onlyOne(found []candidate) (candidate, error) {
	switch len(found) {
	case 0:
		const cause = "the node has no service, program or configuration of containerd, docker, crio or podman"
		return candidate{}, fmt.Errorf("%w: %s", ErrNoDaemon, cause)
	case 1:
		return found[0], nil
	default:
		return candidate{}, fmt.Errorf("%w, and no kubelet says which it uses; name the daemon%s",
			ErrAmbiguous, listing(found))
	}
}

// present returns the candidates that have the strongest kind of evidence.
func present(candidates []candidate) []candidate {
	best := hinted
	for _, c := range candidates {
		best = max(best, c.evidence)
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.evidence < best })
}

func listing(candidates []candidate) string {
	var list strings.Builder
	for _, c := range candidates {
		fmt.Fprintf(&list, "\n  candidate: %s (%s)", c.name, c.evidenceAt)
	}
	return list.String()
}
