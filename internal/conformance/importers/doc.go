// Package importers holds the recipes of docs/importers.md, and has real daemons load what each one writes.
package importers
