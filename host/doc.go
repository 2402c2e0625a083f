// Package host changes a live node. It is the only package that writes or executes.
package host
