package rootfs

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// User is an account of the node. ID is "" for one that only its folder in /home shows.
type User struct{ Name, ID, Home string }

// Accounts returns the users in /etc/passwd who have a home folder.
func Accounts(fsys fs.FS) (users []User) {
	const nameField, idField, homeField = 0, 2, 5
	passwd, _ := ReadFile(fsys, "/etc/passwd")
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(line, ":"); len(fields) > homeField && path.IsAbs(fields[homeField]) {
			users = append(users, User{fields[nameField], fields[idField], path.Clean(fields[homeField])})
		}
	}
	return users
}

// Homes returns a user for each home folder: those in /etc/passwd, and then the other folders in
// /home, whose users may come from a directory service.
func Homes(fsys fs.FS) []User {
	users := Accounts(fsys)
	entries, _ := ReadDir(fsys, "/home")
	for _, entry := range entries {
		users = append(users, User{Name: entry.Name(), Home: "/home/" + entry.Name()})
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(users, func(u User) bool {
		isRepeated := seen[u.Home]
		seen[u.Home] = true
		return isRepeated
	})
}
