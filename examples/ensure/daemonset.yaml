# Keeps each node's containerd in the state of configmap.yaml. See docs/fleet.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-state
  namespace: kube-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: node-state}
  # One node at a time, and the next only when this one has stayed ready.
  minReadySeconds: 30
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: node-state}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Time to see a restart through, and its rollback.
      terminationGracePeriodSeconds: 600
      containers:
        - name: ensure
          image: registry.example/ensure:1
          args: [-root=/host, -f=/state/state.yaml, -transient, -apply, -restart, -watch, -live]
          # Ready means that the files have this state, and that the running daemon serves it.
          readinessProbe:
            exec:
              command: [/ensure, -root=/host, -f=/state/state.yaml, -transient, -check, -live]
            periodSeconds: 20
            timeoutSeconds: 60
            failureThreshold: 1
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # The node's own systemctl runs in a chroot, and reaches systemd through D-Bus.
            capabilities: {drop: [ALL], add: [SYS_CHROOT]}
            seccompProfile: {type: RuntimeDefault}
            # Where these two are enforced, their default profiles bar D-Bus and the node's files.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: state, mountPath: /state, readOnly: true}
            - {name: node, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: config, mountPath: /host/etc/containerd}
            - {name: ledgers, mountPath: /host/var/lib/runtimeconfig}
      volumes:
        - name: state
          configMap: {name: node-state-1}
        - name: node
          hostPath: {path: /, type: Directory}
        - name: config
          hostPath: {path: /etc/containerd, type: DirectoryOrCreate}
        - name: ledgers
          hostPath: {path: /var/lib/runtimeconfig, type: DirectoryOrCreate}
