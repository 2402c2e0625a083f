//go:build linux

package model

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// fill sets every field under v to something that is no default.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		entry := reflect.New(v.Type().Elem()).Elem()
		fill(entry)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("runc"), entry)
	case reflect.String:
		v.SetString("1.5s")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(7)
	}
}

func decodedTree(t *testing.T, config *containerd.Config, err error) *tree.Node {
	t.Helper()
	require.NoError(t, err)
	n, err := model.Encode(config)
	require.NoError(t, err)
	return n
}

// A dump holds what the daemon decoded, so a field that is misspelt or in the wrong
// table does not come back.
func TestEveryFieldReachesTheDaemon(t *testing.T) {
	onlyIn2 := []string{"cgroup_writable", "io_type", "disable_pause_image_pull", "use_internal_loopback", "default_validator", "log_trace_id"}
	lacks := map[string][]string{
		"1.6.20": append(onlyIn2, "nri", "enable_cdi", "cdi_spec_dirs", "sandboxer", "runtimes.runc.snapshotter", "platform", "exports", "capabilities", "tcp_tls_common_name",
			"privileged_without_host_devices_all_devices_allowed", "setup_serially", "image_pull_progress_timeout", "image_pull_with_sync_fs"),
		"1.7.35": append(onlyIn2, "tcp_tls_common_name"),
		"2.2.7":  {"disable_pause_image_pull", "log_trace_id"},
		"2.4.2":  {"enable_cdi"},
	}
	l := newLoader(t)
	for release, newest := range newestVersion {
		for version := 2; version <= newest; version++ {
			doc, err := containerd.Update(parse(t, ""), func(c *containerd.Config) error {
				fill(reflect.ValueOf(c).Elem())
				if c.Version, c.Imports = version, nil; version == 2 {
					c.CRI.UseLocalImagePull = nil
				}
				proxy := c.ProxyPlugins["runc"]
				proxy.Type = "snapshot"
				c.ProxyPlugins["runc"] = proxy
				c.DisabledPlugins, c.RequiredPlugins = []string{"io.containerd.a.v1.a"}, []string{"io.containerd.b.v1.b"}
				return nil
			})
			require.NoError(t, err)
			written, err := containerd.Decode(doc)
			want := decodedTree(t, written, err).Without("version")
			loaded, err := containerd.Decode(l.config(t, release, "dump", doc))
			got := decodedTree(t, loaded, err)
			for path, leaf := range want.Leaves() {
				lacked := slices.ContainsFunc(lacks[release], func(key string) bool {
					return slices.Contains(path, key) || tree.FormatPath(path[1:]) == key
				})
				assert.Equal(t, !lacked, tree.Equal(leaf, got.Get(path...)), "%s, version %d: %s", release, version, tree.FormatPath(path))
			}
		}
	}
}

// The tables that the model claims whole have no key that it lacks.
func TestModelHasEachReleasesDefaultKeys(t *testing.T) {
	whole := []string{
		"grpc", "ttrpc", "debug", "metrics", "runtimes", "cni", "registry", "io.containerd.nri.v1.nri",
		"io.containerd.server.v1.grpc", "io.containerd.server.v1.ttrpc", "io.containerd.server.v1.debug", "io.containerd.server.v1.metrics",
	}
	// These are removed, or stand in for another key.
	gone := []string{"runtime_engine", "runtime_root", "CriuPath", "bin_dir"}
	l := newLoader(t)
	for release := range newestVersion {
		defaults := l.config(t, release, "default", parse(t, ""))
		checked := 0
		for path, leaf := range root(defaults).Leaves() {
			if slices.Contains(gone, leaf.Key) || !slices.ContainsFunc(path, func(key string) bool { return slices.Contains(whole, key) }) {
				continue
			}
			// No field takes a date, so the model knows a key exactly if it objects to one.
			probe, err := root(defaults).With(path, &tree.Node{Kind: tree.Time, Text: "2000-01-01"})
			require.NoError(t, err)
			_, err = containerd.Decode(become(t, defaults, probe))
			assert.Error(t, err, "%s: the model lacks %s", release, tree.FormatPath(path))
			checked++
		}
		assert.Greater(t, checked, 40, release)
	}
}
