// Package distributions makes an edit last on a node whose distribution writes
// containerd's file itself. Package distro recognises those, and knows their inputs.
//
// k3s, for one, renders config.toml from a template at every start. To add a runtime,
//
//	render  work out the config.toml of the next start
//	edit    run the step on that file, as on a plain node
//	carry   add the new table to the template, which is the only file written
//	check   render again, and refuse unless containerd would load the same
//
// Where a boot script copies a file into place, both it and the copy are edited. Where the file is
// read-only, a copy takes its place. Where the input is not on the node, the edit is refused, with
// the text to put in that input.
package distributions
