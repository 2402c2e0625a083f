// Package engine holds what is true of every daemon: the path that a change takes,
// the safety policy, fixes and reports.
//
// A daemon package supplies a [Driver], which can do two things: predict what a
// release loads, and propose files that might do what was asked. It decides nothing.
// Adding the runtime "crun" to containerd goes like this:
//
//	predict        the driver reads the node, once for each release that it may run
//	propose        the driver offers config.toml with a new table, then other places
//	predict again  the driver reads the node as it would be with that proposal
//	judge          crun is loaded, nothing else moved, no fault is new, nothing is disclosed
//	plan           the first proposal that passes is written to the draft
//
// That is [Launch.Solve]. A fix is a [Step] too, and is offered only if a rehearsal
// shows it to be safe. When all edits have run, [Launch.JudgePlan] looks at the plan as a
// whole, which is also how reverts and raw writes are judged.
package engine
