// Package contract holds the tests that every daemon must pass: the same intents,
// typed updates, fixes, reverts and bad arguments get the same kind of result.
//
// The tests use the public API only. A daemon joins by adding a row to daemons in
// daemons_test.go, which says how that daemon spells each situation.
package contract
