package host

import (
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// loadNVIDIAModules loads the modules that /proc/devices does not list.
func (r *Root) loadNVIDIAModules(ctx context.Context, driverRoot string) error {
	loaded := r.characterMajors()
	for _, module := range []string{nvidiaModule, uvmModule} {
		if _, listed := loaded[module]; listed {
			continue
		}
		if err := r.modprobe(ctx, driverRoot, module); err != nil {
			return fmt.Errorf("modprobe %s: %w", module, err)
		}
	}
	// Only graphics need this one, and a driver for servers may lack it.
	const modesetModule = "nvidia-modeset"
	if _, listed := loaded[modesetModule]; !listed {
		_ = r.modprobe(ctx, driverRoot, modesetModule)
	}
	return nil
}

// modprobe runs the driver root's own modprobe, confined to that root, so that it finds no other modules.
func (r *Root) modprobe(ctx context.Context, driverRoot, module string) error {
	folder, err := rootfs.Resolve(r, "/"+driverRoot)
	if err != nil {
		return err
	}
	chroot := r.dir.placeOf(rootfs.Name(folder))
	if chroot == "" {
		return fmt.Errorf("it runs inside the node's %s, which is not mounted", folder)
	}
	inside, err := fs.Sub(r, rootfs.Name(folder))
	if err != nil {
		return err
	}
	program, found := rootfs.LookPath(inside, "modprobe", rootfs.DefaultPath+":/run/current-system/sw/bin")
	if !found {
		return fmt.Errorf("there is no modprobe under %s, and none from outside is used", folder)
	}
	cmd := exec.CommandContext(ctx, program, module)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + rootfs.DefaultPath}
	cmd.WaitDelay = time.Second
	if chroot == "/" {
		chroot = ""
	}
	confine(cmd, chroot, nil)
	output, err := cmd.CombinedOutput()
	if err != nil && len(output) > 0 {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	return err
}
