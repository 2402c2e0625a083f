cdiVersion: 1.1.0
kind: example.com/gpu
annotations:
  a: "1"
  b: "on"
devices:
  - name: "0"
    containerEdits:
      deviceNodes:
        - path: /dev/gpu
containerEdits:
  env:
    - "A=b: c"
  deviceNodes:
    - path: /dev/a
      hostPath: /dev/b
      type: c
      major: 195
      minor: 1
      fileMode: 438
      permissions: rw
      uid: 0
      gid: 44
  netDevices:
    - hostInterfaceName: eth1
      name: net0
  hooks:
    - hookName: prestart
      path: /hook
      args:
        - hook
        - --flag
      env:
        - B=
      timeout: 0
  mounts:
    - hostPath: /a
      containerPath: /b
      options:
        - ro
      type: bind
  intelRdt:
    closID: gold
    l3CacheSchema: L3:0=f
    memBwSchema: MB:0=5
    schemata:
      - L2:0=f
    enableMonitoring: true
  additionalGids:
    - 44
