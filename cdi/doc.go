// Package cdi reads, checks and writes Container Device Interface specs.
package cdi
