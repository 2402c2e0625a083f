package runtimeconfig

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Edit is one step of a plan. Intents, fixes, CDI specs and your own changes are
// all edits, and each sees the result of those before it.
type Edit func(*Draft) error

// Draft is a node while a plan is being made: an [fs.ReadLinkFS] that shows the
// edits so far. It starts with the owner's earlier changes taken back, so an edit
// simply asks for all that it wants, each time. It is valid only during the edit.
type Draft struct {
	owner string
	disk  *overlay.Snapshot
	view  *overlay.Layer
	// files are those touched, by path, and order lists them as first touched.
	files    map[string]*draftFile
	order    []*draftFile
	findings Findings
	reported map[findingKey]bool
	guarded  []Daemon
	// failure is the first error of a call to Guard.
	failure error
	handle
}

type handle = review.Handle

// plan returns what the draft shares with the engine.
func (d *Draft) plan() *review.Plan { return review.Of(d) }

// draftFile is a file that a plan touches. Nil content is a missing file.
type draftFile struct {
	path            string
	onDisk, content []byte
	diskMode, mode  fs.FileMode
	// withdrawal is set if the owner had changed the file before.
	withdrawal *ledger.Withdrawal
	written    bool
	// modeChosen is set if an edit gave the file a mode, and narrowed if the engine did.
	modeChosen, narrowed bool
	activation           Activation
	needs                [][]string
	supports             []ledger.Support
	// folders were, or will be, made for the file.
	folders []string
}

// WriteOptions say what a file means to its writer.
//
// A file that is not TOML, JSON or YAML is taken back line by line, and a path
// into it is the text of one line.
type WriteOptions struct {
	// Mode is for a file that the owner creates. The default is 0644, or under
	// [Draft.Guard] 0600 for a file with a secret.
	Mode fs.FileMode
	// Activation is what a change to the file needs.
	Activation Activation
	// Needs are the values that the owner relies on, whether or not it had to
	// change them. They stay when an earlier owner, who wrote them, leaves.
	// A path may end in the text of one item of a list.
	Needs []Path
	// Supports are the owner's changes that other people's may come to depend on.
	Supports []Support
}

// Support keeps the value at Path through its owner's revert, for as long as
// others have additions under For.
type Support struct{ Path, For Path }

func newDraft(node fs.FS, owner string) *Draft {
	disk := overlay.NewSnapshot(node)
	d := &Draft{
		owner: owner, disk: disk, view: overlay.New(disk),
		files: map[string]*draftFile{}, reported: map[findingKey]bool{},
	}
	d.handle = review.HandleOf(&review.Plan{
		Owner: owner, Node: disk, Draft: d.view, StartFrom: d.startFrom, Reported: d.hasReported,
		Written: map[string]review.Authorship{}, Settled: map[string]bool{}, Claimed: map[string]bool{},
	})
	return d
}

// required returns an error unless d came from NewPlan.
func (d *Draft) required() error {
	if d == nil || d.view == nil {
		return review.ErrNoDraft
	}
	return nil
}

// Owner returns the plan's owner.
func (d *Draft) Owner() string { return cmp.Or(d, &Draft{}).owner }

// Open implements [fs.FS].
func (d *Draft) Open(name string) (fs.File, error) {
	if err := d.required(); err != nil {
		return nil, err
	}
	return d.view.Open(name)
}

// Lstat implements [fs.ReadLinkFS].
func (d *Draft) Lstat(name string) (fs.FileInfo, error) {
	if err := d.required(); err != nil {
		return nil, err
	}
	return d.view.Lstat(name)
}

// ReadLink implements [fs.ReadLinkFS].
func (d *Draft) ReadLink(name string) (string, error) {
	if err := d.required(); err != nil {
		return "", err
	}
	return d.view.ReadLink(name)
}

// Document parses the file at the node's own path, such as "/etc/crictl.yaml". A
// missing file is an empty document.
func (d *Draft) Document(name string, format Format) (*Document, error) {
	if err := d.required(); err != nil {
		return nil, err
	}
	content, err := rootfs.ReadFile(d.view, name)
	if err != nil && !rootfs.IsMissing(err) {
		return nil, err
	}
	return Parse(name, content, format)
}

// Write sets the content of the file at the node's own path, following links.
// Call it even if the content is unchanged, so that the needs are recorded.
func (d *Draft) Write(name string, content []byte, opts WriteOptions) error {
	if err := d.required(); err != nil {
		return err
	}
	if len(content) > tree.MaxSize {
		return fmt.Errorf("%s would be %w", name, rootfs.ErrTooLarge)
	}
	return d.put(name, append([]byte{}, content...), opts)
}

// Remove removes the regular file at the node's own path, if there is one.
func (d *Draft) Remove(name string, opts WriteOptions) error {
	if err := d.required(); err != nil {
		return err
	}
	if info, err := rootfs.Lstat(d.view, name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s is a symbolic link, which a plan cannot remove", name)
	}
	return d.put(name, nil, opts)
}

func (d *Draft) put(name string, content []byte, opts WriteOptions) error {
	if !path.IsAbs(name) {
		return fmt.Errorf("%q is not an absolute path on the node", name)
	}
	file, err := d.touch(name)
	if err != nil {
		return err
	}
	if file.content == nil && opts.Mode != 0 {
		file.mode = opts.Mode.Perm() & cmp.Or(file.diskMode, fs.ModePerm)
		file.modeChosen = true
	}
	d.plan().Written[file.path] = review.Raw
	file.written, file.activation = true, max(file.activation, opts.Activation)
	for _, need := range opts.Needs {
		file.needs = append(file.needs, slices.Clone(need))
	}
	for _, s := range opts.Supports {
		file.supports = append(file.supports, ledger.Support{Path: slices.Clone(s.Path), For: slices.Clone(s.For)})
	}
	d.show(file, content)
	return nil
}

func (d *Draft) show(file *draftFile, content []byte) {
	file.content = content
	d.view.Set(file.path, content, file.mode)
}

// touch starts to track the file that name leads to.
func (d *Draft) touch(name string) (*draftFile, error) {
	resolved, err := rootfs.Resolve(d.view, name)
	if err != nil {
		return nil, err
	}
	if file := d.files[resolved]; file != nil {
		return file, nil
	}
	file, err := readDraftFile(d.disk, resolved)
	if err != nil {
		return nil, err
	}
	d.files[resolved], d.order = file, append(d.order, file)
	return file, nil
}

func readDraftFile(disk fs.FS, name string) (*draftFile, error) {
	file := &draftFile{path: name, mode: 0o644}
	info, err := rootfs.Stat(disk, name)
	if rootfs.IsMissing(err) {
		return file, nil
	}
	if err != nil {
		return nil, err
	}
	content, err := rootfs.ReadFile(disk, name)
	file.onDisk = append([]byte{}, content...)
	file.content, file.diskMode, file.mode = file.onDisk, info.Mode().Perm(), info.Mode().Perm()
	return file, err
}

// Report adds findings to the plan, leaving out repeats.
func (d *Draft) Report(findings ...Finding) {
	if d.required() != nil {
		return
	}
	for _, f := range findings {
		if key := (findingKey{f.Code, f.Position, f.Message}); !d.reported[key] {
			d.findings, d.reported[key] = append(d.findings, f), true
		}
	}
}

type findingKey struct {
	code     Code
	position Position
	message  string
}

// Guard has the plan judged for a daemon, as the daemon's own edits do. The plan is then
// refused if the daemon would start less well or have a new error, if a write would hide another
// file's settings, or if it goes to a file that the node's provisioner writes. It warns of any other
// new problem, and of settings that a write takes away. A new file with a secret is private. The files are ordered so that the daemon
// can start after each, and a change to one that it reads needs a restart unless an edit
// asks for less.
func (d *Draft) Guard(daemon Daemon) {
	isSame := func(other Daemon) bool { return reflect.DeepEqual(other, daemon) }
	if d.required() == nil && !argument.IsNil(daemon) && !slices.ContainsFunc(d.guarded, isSame) {
		d.guarded = append(d.guarded, daemon)
		d.failure = cmp.Or(d.failure, seal.Open[judge](daemon).Begin(daemon, d))
	}
}
