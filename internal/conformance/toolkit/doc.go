// Package toolkit holds our CDI specs and device files against the NVIDIA Container Toolkit.
// It compares them with the toolkit's own, and has real daemons start containers through
// its real runtimes. The driver is a stand-in. The tests need Linux, root, gcc and .ci/daemons.
package toolkit
