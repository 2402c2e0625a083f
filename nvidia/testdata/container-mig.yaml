cdiVersion: 0.5.0
kind: nvidia.com/gpu
devices:
  - name: "0"
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia1
          hostPath: /run/nvidia/driver/dev/nvidia1
      hooks:
        - hookName: createRuntime
          path: /usr/local/nvidia/toolkit/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /run/nvidia/driver
            - --gpu-id
            - GPU-00000000-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
  - name: GPU-00000000-0000-4000-8000-000000000000
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia1
          hostPath: /run/nvidia/driver/dev/nvidia1
      hooks:
        - hookName: createRuntime
          path: /usr/local/nvidia/toolkit/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /run/nvidia/driver
            - --gpu-id
            - GPU-00000000-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
  - name: "1:2"
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia-caps/nvidia-cap48
        - path: /dev/nvidia-caps/nvidia-cap50
        - path: /dev/nvidia0
          hostPath: /run/nvidia/driver/dev/nvidia0
  - name: MIG-22222222
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia-caps/nvidia-cap48
        - path: /dev/nvidia-caps/nvidia-cap50
        - path: /dev/nvidia0
          hostPath: /run/nvidia/driver/dev/nvidia0
  - name: all
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia-caps/nvidia-cap48
        - path: /dev/nvidia-caps/nvidia-cap50
        - path: /dev/nvidia0
          hostPath: /run/nvidia/driver/dev/nvidia0
        - path: /dev/nvidia1
          hostPath: /run/nvidia/driver/dev/nvidia1
      hooks:
        - hookName: createRuntime
          path: /usr/local/nvidia/toolkit/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /run/nvidia/driver
            - --gpu-id
            - GPU-00000000-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
containerEdits:
  env:
    - NVIDIA_CTK_LIBCUDA_DIR=/usr/lib64
    - NVIDIA_VISIBLE_DEVICES=void
  deviceNodes:
    - path: /dev/nvidia-uvm
      hostPath: /run/nvidia/driver/dev/nvidia-uvm
    - path: /dev/nvidiactl
      hostPath: /run/nvidia/driver/dev/nvidiactl
  hooks:
    - hookName: createContainer
      path: /usr/local/nvidia/toolkit/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - create-symlinks
        - --link
        - libcuda.so.1::/usr/lib64/libcuda.so
        - --link
        - libcuda.so.560.35.03::/usr/lib64/libcuda.so.1
        - --link
        - libnvidia-ml.so.560.35.03::/usr/lib64/libnvidia-ml.so.1
      env:
        - NVIDIA_CTK_DEBUG=false
    - hookName: createContainer
      path: /usr/local/nvidia/toolkit/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - enable-cuda-compat
        - --host-driver-version=560.35.03
      env:
        - NVIDIA_CTK_DEBUG=false
    - hookName: createContainer
      path: /usr/local/nvidia/toolkit/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - update-ldcache
        - --folder
        - /usr/lib64
      env:
        - NVIDIA_CTK_DEBUG=false
    - hookName: createContainer
      path: /usr/local/nvidia/toolkit/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - disable-device-node-modification
      env:
        - NVIDIA_CTK_DEBUG=false
    - hookName: createContainer
      path: /usr/local/nvidia/toolkit/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - update-application-profile
      env:
        - NVIDIA_CTK_DEBUG=false
  mounts:
    - hostPath: /run/nvidia/driver/usr/share/vulkan/icd.d/nvidia_icd.json
      containerPath: /etc/vulkan/icd.d/nvidia_icd.json
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /run/nvidia/driver/lib/firmware/nvidia/560.35.03/gsp_ga10x.bin
      containerPath: /lib/firmware/nvidia/560.35.03/gsp_ga10x.bin
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /run/nvidia/driver/run/nvidia-persistenced/socket
      containerPath: /run/nvidia-persistenced/socket
      options:
        - noexec
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /run/nvidia/driver/opt/nvidia-smi
      containerPath: /usr/bin/nvidia-smi
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /run/nvidia/driver/usr/lib64/libcuda.so.560.35.03
      containerPath: /usr/lib64/libcuda.so.560.35.03
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /run/nvidia/driver/usr/lib64/libnvidia-ml.so.560.35.03
      containerPath: /usr/lib64/libnvidia-ml.so.560.35.03
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
