//go:build linux

package node

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm"
)

const (
	example     = repository + "/examples/ensure"
	ensureImage = "registry.example/ensure:1"
	fleetPods   = "pods -l app.kubernetes.io/name=node-state"
)

func TestCluster(t *testing.T) {
	t.Parallel()
	c := startControlPlane(t)
	machines := vm.BootSeveral(t, c.buildImages(t), 2)
	c.join("a", machines[0])
	c.join("b", machines[1])
	c.await(t, "wait --for=create serviceaccount/default")
	c.apply(t, workload("bystander", "null"), "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: crun}, handler: crun}")
	c.await(t, "wait --for=condition=Ready pod/bystander")
	bystander := c.process(t, "bystander")
	original := c.files()

	play(t, c.machines["a"],
		scenario{"a pod runs on an added runtime", c.addRuntime},
		scenario{"the DaemonSet is installed", c.install},
		scenario{"a bad state stops at one node", c.rollOutBadState},
		scenario{"the DaemonSet is uninstalled", c.uninstall},
	)
	assert.Equal(t, bystander, c.process(t, "bystander"), "a running pod outlives every restart")
	assert.Equal(t, original, c.files())
}

// files returns those of each machine, by its name.
func (c *cluster) files() map[string]string {
	all := map[string]string{}
	for name, m := range c.machines {
		all[name] = files(m)
	}
	return all
}

// workload is a pod on node a.
func workload(name, runtimeClass string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {nodeName: a, runtimeClassName: %s,
		automountServiceAccountToken: false, terminationGracePeriodSeconds: 1, containers: [{name: main, image: "%s"}]}}`,
		name, runtimeClass, pauseImage)
}

func (c *cluster) containerID(t *testing.T, pod string) string {
	id := c.kubectl(t, "get pod "+pod+" -o jsonpath={.status.containerStatuses[0].containerID}")
	return strings.TrimPrefix(id, "containerd://")
}

// process returns the container and the process ID of a workload, which must be running.
func (c *cluster) process(t *testing.T, pod string) string {
	return c.machines["a"].Run("ctr -n k8s.io tasks list | grep " + c.containerID(t, pod) + " | grep RUNNING | tr -s ' '")
}

// The kubelet's settings say which daemon is meant.
func (c *cluster) addRuntime(t *testing.T, m vm.Machine) {
	const addCrun = "add-runtime -root / -name crun -binary /usr/bin/crun -apply -restart"
	assert.Contains(t, m.Run(addCrun), "after a restart")
	c.apply(t, workload("on-crun", "crun"))
	c.await(t, "wait --for=condition=Ready pod/on-crun")
	m.Run("id=" + c.containerID(t, "on-crun") + "; " + crunKnows)
	assert.NotZero(t, m.Try("id="+c.containerID(t, "bystander")+"; "+crunKnows).Status)

	c.await(t, "delete pod/on-crun")
	m.Run(addCrun + " -revert")
	assert.False(t, hasCrun(t, m))
}

// rollOut applies the example's manifests with a new ConfigMap, whose state has gone through edit.
func (c *cluster) rollOut(t *testing.T, name string, edit func(state string) string) {
	rename := strings.NewReplacer("node-state-1", name).Replace
	head, state, _ := strings.Cut(read(t, example, "configmap.yaml"), "state.yaml: |\n")
	c.apply(t, rename(head)+"state.yaml: |\n"+edit(state), rename(read(t, example, "daemonset.yaml")))
}

func (c *cluster) install(t *testing.T, _ vm.Machine) {
	c.apply(t, read(t, example, "configmap.yaml"), read(t, example, "daemonset.yaml"))
	c.await(t, "wait --for=jsonpath={.status.numberAvailable}=2 daemonset/node-state")
	for _, m := range c.machines {
		assert.True(t, hasCrun(t, m.In(t)))
	}
}

func (c *cluster) rollOutBadState(t *testing.T, _ vm.Machine) {
	const (
		podsAndStates = "get " + fleetPods + ` -o 'jsonpath={range .items[*]}{.spec.volumes[0].configMap.name} {.spec.nodeName} {.metadata.name};{end}'`
		badLog        = "cat /var/log/pods/*_%s_*/ensure/*.log"
	)
	runs := map[string]string{}
	for name, m := range c.machines {
		runs[name] = invocation(m.In(t), "containerd.service")
	}
	c.rollOut(t, "bad", func(state string) string {
		return state + "    " + strings.ReplaceAll(takenPort, "\n", "\n    ")
	})
	var first, pod string
	await(t, func() error {
		_, after, _ := strings.Cut(c.kubectl(t, podsAndStates), "bad ")
		_, err := fmt.Sscan(strings.ReplaceAll(after, ";", " "), &first, &pod)
		return err
	})

	// The pod tries again after each rollback, which gives the probe chances to be wrong.
	m := c.machines[first].In(t)
	log := m.Await(fmt.Sprintf("[ $("+badLog+" | grep -c 'rolled back') -ge 2 ]; "+badLog, pod, pod))
	assert.Regexp(t, "containerd.service logged: .*"+takenPortLog, log)
	assert.True(t, hasCrun(t, m), "the node serves the earlier state")
	await(t, func() error {
		_, err := c.tryKubectl("events --for pod/" + pod + " | grep 'Readiness probe failed'")
		return err
	})
	ready := `{.status.conditions[?(@.type=="Ready")]`
	readiness := c.kubectl(t, "get pod "+pod+" -o 'jsonpath="+ready+".status} "+ready+".lastTransitionTime}'")
	assert.Equal(t, "False "+c.kubectl(t, "get pod "+pod+" -o jsonpath={.status.startTime}"), readiness, "it was never ready")

	require.Equal(t, "1", c.kubectl(t, "get daemonset node-state -o jsonpath={.status.updatedNumberScheduled}"))
	for name, other := range c.machines {
		if name != first {
			assert.Equal(t, runs[name], invocation(other.In(t), "containerd.service"), "the update does not reach %s", name)
		}
	}
}

// These are the steps of docs/fleet.md.
func (c *cluster) uninstall(t *testing.T, _ vm.Machine) {
	c.rollOut(t, "empty", func(string) string { return "    owner: node-state\n" })
	c.await(t, "rollout status daemonset/node-state")
	c.await(t, "delete --cascade=foreground daemonset/node-state")
	for _, m := range c.machines {
		assert.False(t, hasCrun(t, m.In(t)))
	}
}
