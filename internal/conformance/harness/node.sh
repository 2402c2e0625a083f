# Process 1 of a node: builds its root, says "ready", and reaps orphans until
# standard input closes.
set -eu
node=$1 cache=$2 root=$3
busybox=$cache/debian/bin/busybox

bind() { mkdir -p "$2" && "$busybox" mount -o rbind "$1" "$2"; }
bind_read_only() { bind "$1" "$2" && "$busybox" mount -o remount,bind,ro "$2"; }
scratch() { mkdir -p "$1" && "$busybox" mount -t tmpfs scratch "$1"; }

"$busybox" mount --make-rprivate /
"$busybox" ip link set lo up
mkdir -p "$node/etc" "$node/opt" "$node/run" "$node/usr" "$node/var"
[ -e "$node/var/run" ] || [ -L "$node/var/run" ] || ln -s ../run "$node/var/run"

scratch "$root"
cd "$root"
for entry in "$node"/*; do
	case ${entry##*/} in
	bin | lib | lib64 | dev | proc | sys) ;;
	*) if [ -d "$entry" ] && [ ! -L "$entry" ]; then bind "$entry" "./${entry##*/}"; else cp -P "$entry" .; fi ;;
	esac
done
for folder in bin lib lib64; do
	[ ! -d "/$folder" ] || bind_read_only "/$folder" "$folder"
done
bind /dev dev
bind /sys sys
bind_read_only "$cache" daemons
mkdir -p proc tmp root libraries
"$busybox" mount -t proc proc proc
# dockerd raises limits there that no namespace confines.
bind_read_only proc/sys/kernel proc/sys/kernel
find daemons/debian -name 'lib*.so.*' -exec ln -s /{} libraries/ \;

"$busybox" pivot_root . tmp
busybox=/daemons/debian/bin/busybox PATH=/bin
hash -r
"$busybox" umount -l /tmp
# Only now do the node's absolute links lead into the node.
for state in var/lib/containerd var/lib/docker opt/containerd; do
	scratch "$state"
done
echo ready
"$busybox" cat
