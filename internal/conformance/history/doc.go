// Package history boots real daemons on the nodes that random histories of owners and
// people end with. See the package of the same name in the library.
package history
