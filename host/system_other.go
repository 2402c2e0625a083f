//go:build !linux

package host

import (
	"context"
	"net"
	"os"
	"os/exec"
)

func tryLock(*os.File) (bool, error)                             { return false, errNotLinux }
func getAttributes(*os.File) (attributes, error)                 { return attributes{}, errNotLinux }
func setAttributes(*os.File, attributes) error                   { return errNotLinux }
func setExtended(*os.File, string, []byte) error                 { return errNotLinux }
func createUnnamed(*os.File, string, func(*os.File) error) error { return errNotLinux }
func reserve(*os.File, int) error                                { return errNotLinux }
func hasWriter(*os.File) bool                                    { return false }
func confine(cmd *exec.Cmd, _ string, _ *account)                { cmd.Err = errNotLinux }
func dialIn(context.Context, *os.File, string) (net.Conn, error) { return nil, errNotLinux }

func wasToldToStop(*os.ProcessState) bool { return false }
