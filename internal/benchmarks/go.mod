module github.com/goruntimeconfig/go-runtimeconfig/internal/benchmarks

go 1.26.0

replace github.com/goruntimeconfig/go-runtimeconfig => ../..

require (
	github.com/NVIDIA/nvidia-container-toolkit v1.20.2
	github.com/pelletier/go-toml/v2 v2.4.3
	github.com/goruntimeconfig/go-runtimeconfig v0.0.0
	github.com/sirupsen/logrus v1.10.2
	github.com/stretchr/testify v1.12.1
)

require (
	github.com/aymanbagabas/go-udiff v0.4.2 // indirect
	github.com/pelletier/go-toml v1.9.5 // indirect
	github.com/tailscale/hujson v0.0.0-20250605163823-992244df8c5a // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sys v0.49.0 // indirect
	golang.org/x/tools v0.47.0 // indirect
)
