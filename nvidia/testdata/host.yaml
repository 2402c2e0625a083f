cdiVersion: 0.5.0
kind: nvidia.com/gpu
devices:
  - name: "0"
    containerEdits:
      deviceNodes:
        - path: /dev/dri/card1
        - path: /dev/nvidia1
      hooks:
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - create-symlinks
            - --link
            - ../card1::/dev/dri/by-path/pci-0000:00:1e.0-card
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createRuntime
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /
            - --gpu-id
            - GPU-00000000-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
  - name: GPU-00000000-0000-4000-8000-000000000000
    containerEdits:
      deviceNodes:
        - path: /dev/dri/card1
        - path: /dev/nvidia1
      hooks:
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - create-symlinks
            - --link
            - ../card1::/dev/dri/by-path/pci-0000:00:1e.0-card
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createRuntime
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /
            - --gpu-id
            - GPU-00000000-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
  - name: "1"
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia0
      hooks:
        - hookName: createRuntime
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /
            - --gpu-id
            - GPU-11111111-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
  - name: GPU-11111111-0000-4000-8000-000000000000
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia0
      hooks:
        - hookName: createRuntime
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /
            - --gpu-id
            - GPU-11111111-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
  - name: all
    containerEdits:
      deviceNodes:
        - path: /dev/dri/card1
        - path: /dev/nvidia0
        - path: /dev/nvidia1
      hooks:
        - hookName: createContainer
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - create-symlinks
            - --link
            - ../card1::/dev/dri/by-path/pci-0000:00:1e.0-card
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createRuntime
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /
            - --gpu-id
            - GPU-00000000-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
        - hookName: createRuntime
          path: /usr/bin/nvidia-cdi-hook
          args:
            - nvidia-cdi-hook
            - apply-cuda-memory-limits
            - --driver-root
            - /
            - --gpu-id
            - GPU-11111111-0000-4000-8000-000000000000
          env:
            - NVIDIA_CTK_DEBUG=false
containerEdits:
  env:
    - NVIDIA_CTK_LIBCUDA_DIR=/usr/lib64
    - NVIDIA_VISIBLE_DEVICES=void
  deviceNodes:
    - path: /dev/nvidia-uvm
    - path: /dev/nvidiactl
  hooks:
    - hookName: createContainer
      path: /usr/bin/nvidia-cdi-hook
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
      path: /usr/bin/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - enable-cuda-compat
        - --host-driver-version=560.35.03
      env:
        - NVIDIA_CTK_DEBUG=false
    - hookName: createContainer
      path: /usr/bin/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - update-ldcache
        - --folder
        - /usr/lib64
      env:
        - NVIDIA_CTK_DEBUG=false
    - hookName: createContainer
      path: /usr/bin/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - disable-device-node-modification
      env:
        - NVIDIA_CTK_DEBUG=false
    - hookName: createContainer
      path: /usr/bin/nvidia-cdi-hook
      args:
        - nvidia-cdi-hook
        - update-application-profile
      env:
        - NVIDIA_CTK_DEBUG=false
  mounts:
    - hostPath: /usr/share/vulkan/icd.d/nvidia_icd.json
      containerPath: /etc/vulkan/icd.d/nvidia_icd.json
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /lib/firmware/nvidia/560.35.03/gsp_ga10x.bin
      containerPath: /lib/firmware/nvidia/560.35.03/gsp_ga10x.bin
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /run/nvidia-persistenced/socket
      containerPath: /run/nvidia-persistenced/socket
      options:
        - noexec
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /usr/bin/nvidia-smi
      containerPath: /usr/bin/nvidia-smi
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /usr/lib64/libcuda.so.560.35.03
      containerPath: /usr/lib64/libcuda.so.560.35.03
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /usr/lib64/libnvidia-egl-gbm.so.1.1.2
      containerPath: /usr/lib64/libnvidia-egl-gbm.so.1.1.2
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /usr/lib64/libnvidia-ml.so.560.35.03
      containerPath: /usr/lib64/libnvidia-ml.so.560.35.03
      options:
        - ro
        - nosuid
        - nodev
        - rbind
        - rprivate
    - hostPath: /dev/null
      containerPath: /var/run/nvidia-container-devices/void
      options:
        - ro
        - nosuid
        - nodev
        - bind
