package containerlibs

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Setup is who runs the daemon, and what its flags or environment say of the files.
type Setup struct {
	// User is zero for root.
	rootfs.User
	// ConfigHome is $XDG_CONFIG_HOME, or else ~/.config.
	ConfigHome string
	// RuntimeFolder is a user's $XDG_RUNTIME_DIR, or else what a login makes it.
	RuntimeFolder string
	// These replace the usual paths.
	Registries, RegistriesFolder, Storage string
	// HasOwnDriver is set if the daemon's own settings name the storage driver, and HasOwnOptions if they have its options.
	HasOwnDriver, HasOwnOptions bool
}

// SetupFor returns what the libraries take from a launch's environment. The user is "" for root.
func SetupFor(l *engine.Launch, user string) (s Setup, err error) {
	if user != "" && user != "root" && l.Node != nil {
		accounts := rootfs.Accounts(l.Node)
		i := slices.IndexFunc(accounts, func(u rootfs.User) bool { return u.Name == user })
		if i < 0 {
			return s, fmt.Errorf("the node's /etc/passwd does not show the user %q", user)
		}
		s.User = accounts[i]
		s.RuntimeFolder = cmp.Or(l.PathIn("XDG_RUNTIME_DIR"), "/run/user/"+s.ID)
	}
	s.ConfigHome = cmp.Or(l.PathIn("XDG_CONFIG_HOME"), cmp.Or(s.Home, "/root")+"/.config")
	s.Storage = l.PathIn("CONTAINERS_STORAGE_CONF")
	s.HasOwnDriver = l.Command.Env["STORAGE_DRIVER"].Text != ""
	_, s.HasOwnOptions = l.Command.Env["STORAGE_OPTS"]
	return s, nil
}

// userFolder holds a user's registries.conf and certificates, wherever ConfigHome is.
func (s Setup) userFolder() string { return path.Join(cmp.Or(s.Home, "/root"), ".config/containers") }
