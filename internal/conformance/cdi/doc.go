// Package cdi compares the cdi package with the CDI library that daemons use.
package cdi
