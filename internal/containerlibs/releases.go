package containerlibs

import (
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
)

// debian12 is the Podman of Debian 12, the one build of 4.3 that is still in use.
var debian12 = release.Of(4, 3, 0)

// Rules for registries.conf and storage.conf.
//
// The libraries that read them are named by the first release of Podman that has them.
var (
	// exitsOnBadStorage fail on a storage.conf that cannot be parsed. Earlier ones ignore it.
	exitsOnBadStorage = release.Of(4, 2, 0)
	// countsEmptyLists count an empty list when they tell the old format of registries.conf from the new.
	countsEmptyLists = release.Of(4, 4, 0)
	// demandsRoots need runroot and graphroot in root's storage.conf, until the next rule. So does Debian 12's 4.3.
	demandsRoots = release.Of(4, 5, 0)
	// defaultsRoots have defaults for runroot and graphroot again.
	defaultsRoots = release.Of(5, 6, 0)
	// checksImageStore fail if imagestore is the same folder as graphroot.
	checksImageStore = release.Of(4, 7, 0)
	// hasPullFromMirror know the key pull-from-mirror.
	hasPullFromMirror = release.Of(4, 2, 0)
	// TakesByteOrderMark accept a byte-order mark.
	TakesByteOrderMark = release.Of(4, 6, 0)
	// takesTOML11 accept TOML 1.1. That was seen in Debian's 5.8.6, and 5.8.2 as released does not.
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
var officialImages = strings.Fields(`alpine amazonlinux archlinux bash busybox caddy cassandra centos consul debian docker
	eclipse-temurin elasticsearch fedora golang haproxy hello-world httpd influxdb mariadb maven memcached mongo mysql
	nats nextcloud nginx node openjdk perl php postgres python rabbitmq redis registry rockylinux ruby rust tomcat
	traefik ubuntu vault wordpress zookeeper`)
