// Package merge combines trees: [Overlay] puts one on top of another, [ThreeWay]
// repeats one side's changes on the other, and [Undo] takes changes back.
//
// Tables merge by key. A list whose items have an identity is turned into a table
// that has the identities as keys, is merged so, and is turned back. An item of env
// is identified by the text before its "=":
//
//	base     env = ["A=1", "B=2"]           {A: "A=1", B: "B=2"}
//	overlay  env = ["B=3", "C=4"]           {B: "B=3", C: "C=4"}
//	result   env = ["A=1", "B=3", "C=4"]
//
// Any other list, such as a program's arguments, is one value.
package merge
