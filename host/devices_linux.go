package host

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func deviceNumber(info fs.FileInfo) (major, minor uint32) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, 0
	}
	number := uint64(stat.Rdev) //nolint:unconvert // It is narrower on MIPS.
	return unix.Major(number), unix.Minor(number)
}

// makeCharDevice makes a device that nobody else can open until it has its owner.
func makeCharDevice(dir *os.Root, name string, device DeviceFile, access deviceAccess) error {
	folder, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	if err := unix.Mknodat(fd(folder), name, unix.S_IFCHR, int(unix.Mkdev(device.Major, device.Minor))); err != nil {
		return err
	}
	if err := dir.Lchown(name, access.uid, access.gid); err != nil {
		return err
	}
	return dir.Chmod(name, access.mode)
}
