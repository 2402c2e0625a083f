# The state of every node. For a new state, make a ConfigMap with a new name, and put that
# name in daemonset.yaml. An edit in place would reach the nodes without a rolling update.
apiVersion: v1
kind: ConfigMap
metadata:
  name: node-state-1
  namespace: kube-system
immutable: true
data:
  state.yaml: |
    owner: node-state
    runtimes:
      - name: crun
        binary: /usr/bin/crun
