// Package harness boots real container daemons on a node tree.
//
// A [Node] is a set of private mount, network and PID namespaces whose /etc, /opt,
// /run, /usr and /var are the folders of that name in the tree. A daemon so reads
// its default paths, an edit of the tree is seen at once, and the daemon's socket
// appears in the tree. Of this machine, the node sees only /bin and /lib (read-only),
// /sys and /dev. Every process ends with the node, also when the test is killed.
//
//	report := harness.BootContainerd(t, "2.4.2", files)
//
//	node := harness.New(t, files)
//	daemon := node.Dockerd("-H", "fd://")
//	// Edit the files under node.Dir.
//	report := daemon.Restart()
//	output, err := daemon.RunContainer(harness.Container{Runtime: "wrapped", Script: "echo ok"})
//
// It needs Linux, root, and the daemons that .ci/daemons provides. Without them a
// test fails.
package harness
