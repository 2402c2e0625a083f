// Package docker checks the docker package against a real dockerd.
package docker
