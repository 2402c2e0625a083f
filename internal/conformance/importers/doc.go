// Package importers holds the whole functions of docs/recipes.md, and has real daemons load what each one writes.
package importers
