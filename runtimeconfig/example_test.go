package runtimeconfig_test

import (
	"fmt"
	"io/fs"
	"log"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func mustParse(name, text string) *runtimeconfig.Document {
	doc, err := runtimeconfig.Parse(name, []byte(text), runtimeconfig.FormatOf(name))
	check(err)
	return doc
}

func ExampleParse() {
	doc, err := runtimeconfig.Parse("config.toml", []byte("[debug]\n  level = 'info' # for now\n"), runtimeconfig.TOML)
	check(err)
	doc, err = doc.Set(runtimeconfig.Path{"debug", "format"}, "json")
	check(err)
	fmt.Printf("%s", doc.Bytes())
	// Output:
	// [debug]
	//   level = 'info' # for now
	//   format = 'json'
}

func ExampleDiff() {
	a := mustParse("a.json", `{"debug": true, "log-opts": {"max-size": "10m"}}`)
	b := mustParse("b.yaml", "log-opts:\n  max-size: 50m\n")
	changes := runtimeconfig.Diff(a, b)
	for _, change := range changes {
		fmt.Println(change)
	}
	patched, err := a.Patch(changes...)
	check(err)
	fmt.Printf("%s\n", patched.Bytes())
	// Output:
	// - debug = true
	// ~ log-opts.max-size = "10m" -> "50m"
	// {"log-opts": {"max-size": "50m"}}
}

func ExampleMerge() {
	base := mustParse("daemon.json", `{"labels": ["zone=a", "gpu=no"], "debug": true}`)
	merged, err := runtimeconfig.Merge(base, mustParse("overlay.json", `{"labels": ["gpu=yes"], "debug": null}`))
	check(err)
	fmt.Printf("%s\n", merged.Bytes())
	// Output: {"labels": ["zone=a", "gpu=yes"]}
}

func ExampleMerge3() {
	base := mustParse("packaged.toml", "level = 'info'\nlimit = 1\n")
	ours := mustParse("config.toml", "level = 'debug' # ours\nlimit = 1\n")
	theirs := mustParse("upgraded.toml", "level = 'warn'\nlimit = 2\n")
	merged, conflicts, err := runtimeconfig.Merge3(base, ours, theirs)
	check(err)
	fmt.Printf("%s%v\n", merged.Bytes(), conflicts)
	// Output:
	// level = 'debug' # ours
	// limit = 2
	// [level: base "info", ours "debug", theirs "warn"]
}

func ExampleNewPlan() {
	node := fstest.MapFS{"etc/docker/daemon.json": {Data: []byte("{\n  \"debug\": true\n}\n")}}
	daemon := docker.Daemon{Release: "27.5.1"}

	on := true
	plan, err := runtimeconfig.NewPlan(node, "my-agent", daemon.Ensure(runtimeconfig.Intent{CDI: &on}))
	check(err)
	fmt.Print(plan.Diff())
	fmt.Println(plan.Activation())
	// Output:
	// --- /etc/docker/daemon.json
	// +++ /etc/docker/daemon.json
	// @@ -1,3 +1,6 @@
	//  {
	// -  "debug": true
	// +  "debug": true,
	// +  "features": {
	// +    "cdi": true
	// +  }
	//  }
	// restart
}

func ExampleRevert() {
	daemon := docker.Daemon{Release: "27.5.1"}
	on := true
	plan, err := runtimeconfig.NewPlan(fstest.MapFS{}, "my-agent", daemon.Ensure(runtimeconfig.Intent{CDI: &on}))
	check(err)

	plan, err = runtimeconfig.NewPlan(plan.After(), "my-agent", runtimeconfig.Revert(daemon))
	check(err)
	for _, file := range plan.Files() {
		fmt.Println(file.Action, file.Path)
	}
	// Output:
	// remove /etc/docker/daemon.json
	// remove /var/lib/runtimeconfig/owners/my-agent.json
}

// An edit of your own is planned, applied and reverted like any other.
func ExampleEdit() {
	setTimeout := func(draft *runtimeconfig.Draft) error {
		doc, err := draft.Document("/etc/crictl.yaml", runtimeconfig.YAML)
		if err != nil {
			return err
		}
		if doc, err = doc.Set(runtimeconfig.Path{"timeout"}, 10); err != nil {
			return err
		}
		return draft.Write(doc.Name(), doc.Bytes(), runtimeconfig.WriteOptions{})
	}
	plan, err := runtimeconfig.NewPlan(fstest.MapFS{}, "my-agent", setTimeout)
	check(err)
	fmt.Print(plan.Diff())
	// Output:
	// --- /dev/null
	// +++ /etc/crictl.yaml
	// @@ -0,0 +1 @@
	// +timeout: 10
}

// On containerd 1 an imported file replaces the whole CRI table. On 2 it is merged.
func ExampleEffective_Compare() {
	const cri = "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\n"
	node := fstest.MapFS{
		"etc/containerd/config.toml": {Data: []byte("imports = ['cdi.toml']\n" + cri + "max_container_log_line_size = 100\n")},
		"etc/containerd/cdi.toml":    {Data: []byte(cri + "enable_selinux = false\n")},
	}
	now, err := containerd.Daemon{Release: "1.7.35"}.Inspect(node)
	check(err)
	next, err := containerd.Daemon{Release: "2.2.7"}.Inspect(node)
	check(err)
	for _, change := range now.Compare(next) {
		if change.New != nil && change.New.Origin.Kind == runtimeconfig.FromFile {
			fmt.Println(change.New.Value, "from", change.New.Origin)
		}
	}
	// Output: 100 from /etc/containerd/config.toml:4:1
}

func ExampleOwners() {
	daemon := docker.Daemon{Release: "28.5.2"}
	var node fs.FS = fstest.MapFS{"usr/bin/crun": {Mode: 0o755}, "usr/bin/youki": {Mode: 0o755}}
	for _, name := range []string{"crun", "youki"} {
		runtime := runtimeconfig.Runtime{Name: name, Binary: "/usr/bin/" + name}
		intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{runtime}, Default: name}
		plan, err := runtimeconfig.NewPlan(node, name+"-agent", daemon.Ensure(intent))
		check(err)
		node = plan.After()
	}

	owners, conflicts, err := runtimeconfig.Owners(node, daemon)
	check(err)
	for _, owner := range owners {
		fmt.Println(owner.Name, owner.Files, owner.Holds)
	}
	fmt.Println(conflicts[0].Message)
	// Output:
	// crun-agent [/etc/docker/daemon.json] false
	// youki-agent [/etc/docker/daemon.json] true
	// youki-agent has taken default-runtime from crun-agent, who wants it "crun"
}

// An owner takes over a runtime that another tool added, so that its revert removes it.
func ExamplePolicy() {
	daemon := docker.Daemon{Release: "28.5.2"}
	node := fstest.MapFS{
		"etc/docker/daemon.json": {Data: []byte(`{"debug": true, "runtimes": {"crun": {"path": "/usr/bin/crun"}}}`)},
	}
	intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "crun", Binary: "/usr/bin/crun"}}}
	plan, err := runtimeconfig.NewPlan(node, "me", runtimeconfig.Policy{Adopt: true}.For(daemon.Ensure(intent)))
	check(err)

	plan, err = runtimeconfig.NewPlan(plan.After(), "me", runtimeconfig.Revert(daemon))
	check(err)
	fmt.Printf("%s\n", plan.Files()[0].New)
	// Output: {"debug": true}
}
