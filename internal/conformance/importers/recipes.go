package importers

import (
	"context"
	"errors"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func gpuOperator(ctx context.Context, mounted, release string) error {
	root, err := host.OpenWith(host.OpenOptions{
		Mounts: map[string]string{"/etc/containerd": mounted},
		State:  "/etc/containerd/.runtimeconfig",
	})
	if err != nil {
		return err
	}
	runtimes := nvidia.Options{Dir: "/usr/local/nvidia/toolkit", Default: "nvidia"}
	policy := runtimeconfig.Policy{DropIn: "/etc/containerd/conf.d/99-nvidia.toml", Transient: true}
	edit := nvidia.Ensure(containerd.Daemon{Release: release}, runtimes)
	_, err = root.Change(ctx, "gpu-operator", nil, policy.For(edit))
	return errors.Join(err, root.Close())
}

func runtimeInstaller(ctx context.Context, root *host.Root) error {
	node, err := root.Discover(ctx, &host.DiscoverOptions{Daemon: runtimeconfig.Docker})
	if err != nil {
		return err
	}
	runsc := runtimeconfig.Runtime{Name: "runsc", Binary: "/usr/local/bin/runsc", Args: []string{"--platform=systrap"}}
	edit := node.Daemon.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{runsc}})
	_, err = root.Change(ctx, "runsc", nil, runtimeconfig.Policy{Adopt: true}.For(edit))
	return err
}

func shimDeployer(ctx context.Context, root *host.Root, daemon runtimeconfig.Daemon, uninstall bool) error {
	on := true
	kata := runtimeconfig.Runtime{
		Name: "kata", Type: "io.containerd.kata.v2", Binary: "/opt/kata/bin/containerd-shim-kata-v2",
		PodAnnotations: []string{"io.katacontainers.*"}, Snapshotter: "native", PrivilegedWithoutHostDevices: &on,
	}
	edit := daemon.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{kata}})
	if uninstall {
		edit = runtimeconfig.Revert(daemon)
	}
	_, err := root.Change(ctx, "kata-deploy", nil, runtimeconfig.Policy{Transient: true}.For(edit))
	return err
}

func nriEnabler(ctx context.Context, root *host.Root, daemon runtimeconfig.Daemon, restart func() error) error {
	opts := &host.ApplyOptions{
		Activate: func(context.Context, runtimeconfig.Activation) error { return restart() },
	}
	on := true
	_, err := root.Change(ctx, "", opts, daemon.Ensure(runtimeconfig.Intent{NRI: &on}))
	return err
}

func mirrorPreflight(root *host.Root, daemon containerd.Daemon) error {
	config, err := daemon.InEffect(root)
	if err != nil {
		return err
	}
	if config.CRI.Registry.ConfigPath != "/etc/containerd/certs.d" || *config.CRI.DiscardUnpackedLayers {
		return errors.New("set config_path, and switch discard_unpacked_layers off")
	}
	return nil
}

func mirrorAgent(ctx context.Context, mounted, mirror string) error {
	root, err := host.OpenWith(host.OpenOptions{
		Mounts: map[string]string{"/etc/containerd/certs.d": mounted},
		State:  "/etc/containerd/certs.d/.runtimeconfig",
	})
	if err != nil {
		return err
	}
	all := runtimeconfig.Registry{Host: runtimeconfig.AllRegistries, Mirrors: []string{mirror}}
	edit := containerd.Daemon{}.Ensure(runtimeconfig.Intent{Registries: []runtimeconfig.Registry{all}})
	_, err = root.Change(ctx, "mirror-agent", nil, edit)
	return errors.Join(err, root.Close())
}

func bootstrapper(ctx context.Context, root *host.Root, release string, usersText []byte) error {
	fragment, err := containerd.Parse("the user's fragment", usersText)
	if err != nil {
		return err
	}
	daemon := containerd.Daemon{Release: release}
	base := runtimeconfig.Intent{PauseImage: "registry.example/pause:3.10", CgroupDriver: runtimeconfig.Systemd}
	lists := &runtimeconfig.MergeOptions{Lists: runtimeconfig.AppendToLists}
	_, err = root.Change(ctx, "bootstrap", nil, daemon.Ensure(base), daemon.Overlay(fragment.Get(nil), lists))
	return err
}

func localCluster(ctx context.Context, root *host.Root, daemon runtimeconfig.Daemon, registry string) error {
	_, err := root.Change(ctx, "cluster", nil, daemon.Ensure(runtimeconfig.Intent{
		PauseImage:   "registry.example/pause:3.10",
		CgroupDriver: runtimeconfig.Cgroupfs,
		CNI:          runtimeconfig.CNI{ConfDir: "/etc/cni/net.mk"},
		Registries:   []runtimeconfig.Registry{{Host: registry, Insecure: true}},
	}))
	return err
}
