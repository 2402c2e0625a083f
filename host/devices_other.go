//go:build !linux

package host

import (
	"io/fs"
	"os"
)

func deviceNumber(fs.FileInfo) (major, minor uint32)                  { return 0, 0 }
func makeCharDevice(*os.Root, string, DeviceFile, deviceAccess) error { return errNotLinux }
