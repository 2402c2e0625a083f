package containerlibs

import "github.com/goruntimeconfig/go-runtimeconfig/internal/release"

// The libraries are named by the first release of Podman that has them.
var (
	// Before, a storage.conf that cannot be parsed was passed over.
	exitsOnBadStorage = release.Of(4, 2, 0)
	// Before, an empty list did not count as a sign of its format.
	countsEmptyLists = release.Of(4, 4, 0)
	// From the first to before the second, root's storage.conf has to name runroot and graphroot.
	demandsRoots, defaultsRoots = release.Of(4, 5, 0), release.Of(5, 6, 0)
	// Debian 12's build of 4.3, the one still in use, demands them too.
	debian12          = release.Of(4, 3, 0)
	checksImageStore  = release.Of(4, 7, 0)
	hasPullFromMirror = release.Of(4, 2, 0)
	// TakesByteOrderMark is the first whose TOML parser does.
	TakesByteOrderMark = release.Of(4, 6, 0)
	// Debian's 5.8.6 does, and 5.8.2 as released does not.
	takesTOML11 = release.Of(5, 8, 6)
)

// OfCRIO returns the release of Podman that has the same libraries as a release of CRI-O.
func OfCRIO(crio release.Number) release.Number {
	like := release.Of(4, 1, 0)
	for _, row := range []struct{ from, like release.Number }{
		{release.Of(1, 25, 0), release.Of(4, 2, 0)}, {release.Of(1, 27, 0), release.Of(4, 5, 0)},
		{release.Of(1, 28, 0), release.Of(4, 6, 0)}, {release.Of(1, 29, 0), release.Of(4, 8, 0)},
		{release.Of(1, 34, 0), release.Of(5, 6, 0)}, {release.Of(1, 35, 1), takesTOML11},
	} {
		if crio >= row.from {
			like = row.like
		}
	}
	return like
}

// storageDrivers are those that some build has.
var storageDrivers = []string{"", "overlay", "overlay2", "vfs", "btrfs", "zfs", "aufs", "devicemapper"}

// officialImages are well-known names under docker.io/library, which tell docker.io/alpine from a user's namespace.
const officialImages = `alpine amazonlinux archlinux bash busybox caddy cassandra centos consul debian docker
	eclipse-temurin elasticsearch fedora golang haproxy hello-world httpd influxdb mariadb maven memcached mongo mysql
	nats nextcloud nginx node openjdk perl php postgres python rabbitmq redis registry rockylinux ruby rust tomcat
	traefik ubuntu vault wordpress zookeeper`
