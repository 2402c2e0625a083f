package crio

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// sampleValue returns TOML that CRI-O accepts for a key, and that is not its default.
func sampleValue(k *key) string {
	special := map[string]string{
		"tls_min_version": "'VersionTLS13'", "container_level_enabled": "'none'", "image_volumes": "'bind'",
		"short_name_mode": "'disabled'", "pause_image": "'pause'", "cgroup_manager": "'cgroupfs'", "log_level": "'debug'",
		"default_capabilities": "['KILL']", "default_sysctls": "['a=1']", "default_ulimits": "['core=1']",
		"infra_ctr_cpuset": "'0'", "included_pod_metrics": "['cpu']", "allowed_annotations": "['cpu-quota.crio.io']",
		"default_runtime": "'extra'", "runtime_type": "'pod'", "exec_cpu_affinity": "'first'",
		"conmon_cgroup": "'pod'", "monitor_cgroup": "'pod'", "enable_nri": "false", "drop_infra_ctr": "false",
	}
	if value, ok := special[k.name()]; ok {
		return value
	}
	if k.valueType == reflect.TypeFor[Duration]() {
		return "'1s'"
	}
	return map[reflect.Kind]string{
		reflect.String: "'/opt/containerd-shim-a-v2'", reflect.Bool: "true", reflect.Int64: "9000",
		reflect.Slice: "['/opt']", reflect.Map: "{a = 'b'}",
	}[k.valueType.Kind()]
}

// inspectKey predicts the newest release that reads k, on a healthy node that sets it under that name.
func inspectKey(t *testing.T, k *key, name string) *runtimeconfig.Effective {
	t.Helper()
	const program = "#!/bin/sh\n"
	files := testnode.Files{"/opt/containerd-shim-a-v2": program}
	for _, name := range []string{"crun", "runc", "extra", "conmon", "conmonrs"} {
		files["/usr/bin/"+name] = program
	}
	table := strings.ReplaceAll(strings.TrimSuffix("crio."+k.id, "."+k.name()), anyName, "extra")
	companions := map[string]string{
		"runtime_config_path": "runtime_type = 'vm'\nruntime_path = '/opt/containerd-shim-a-v2'\n",
		"stream_websockets":   "runtime_type = 'pod'\n",
		"stream_enable_tls":   "stream_tls_cert = '/c'\nstream_tls_key = '/k'\n",
	}[k.name()]
	text := fmt.Sprintf("[%s]\n%s = %s\n%s", table, name, sampleValue(k), companions)
	if strings.HasSuffix(table, ".resources") {
		text += "[crio.runtime.workloads.extra]\n"
	}
	if strings.Contains(table, ".workloads.") && k.name() != "activation_annotation" {
		text += "activation_annotation = 'a'\n"
	}
	files[defaultConfigPath] = "[crio.runtime.runtimes.extra]\n"
	files[defaultDropInFolder+"/site.conf"] = text

	number := newest
	if removed := retirements[k.id].removed; removed != nil {
		number = removed[0] - 1
	}
	loaded, err := Daemon{Release: number.String()}.Inspect(files.FS())
	require.NoError(t, err)
	return loaded
}

// TestFixesOfEveryKey records which keys are respelt without a person. A new row has to
// be decided: if the key says where data is, what listens or who gets in, it belongs
// among the driver's protected ones, and if running containers rest on it, among its anchors.
func TestFixesOfEveryKey(t *testing.T) {
	var got strings.Builder
	for _, k := range allKeys {
		isNeverRead := !k.existsIn(oldest) && slices.Equal(retirements[k.id].removed, since{oldest})
		if k.valueType == nil || isNeverRead {
			continue
		}
		require.Empty(t, inspectKey(t, k, k.name()).Findings.Errors(), "only the policy may stand against a fix of %s", k.id)

		findings := inspectKey(t, k, "_"+k.name()).Findings
		i := slices.IndexFunc(findings, func(f runtimeconfig.Finding) bool { return f.Code == codeUnknownKey })
		require.GreaterOrEqual(t, i, 0, k.id)
		require.Contains(t, findings[i].Message, fmt.Sprintf("did you mean %q", k.name()))
		verdict := "fixed"
		if findings[i].Fix == nil {
			verdict = "by hand"
		}
		fmt.Fprintf(&got, "%-7s  %s\n", verdict, k.id)
	}
	testnode.Golden(t, "testdata/fixes.golden", got.String())
}
