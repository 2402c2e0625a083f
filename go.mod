module github.com/goruntimeconfig/go-runtimeconfig

go 1.25.0

require (
	github.com/NVIDIA/go-nvml v0.12.4-1
	github.com/aymanbagabas/go-udiff v0.2.0
	github.com/containerd/containerd/api v1.7.19
	github.com/google/go-cmp v0.6.0
	github.com/pelletier/go-toml/v2 v2.2.2
	github.com/stretchr/testify v1.9.0
	github.com/tailscale/hujson v0.0.0-20221223112325-20486734a56a
	go.yaml.in/yaml/v3 v3.0.3
	golang.org/x/sys v0.21.0
	golang.org/x/tools v0.22.0
	google.golang.org/grpc v1.63.2
	k8s.io/cri-api v0.28.0
	pgregory.net/rapid v1.1.0
)

require (
	github.com/davecgh/go-spew v1.1.1 // indirect
	github.com/gogo/protobuf v1.3.2 // indirect
	github.com/kr/text v0.2.0 // indirect
	github.com/pmezard/go-difflib v1.0.0 // indirect
	golang.org/x/net v0.26.0 // indirect
	golang.org/x/text v0.16.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20240227224415-6ceb2ff114de // indirect
	google.golang.org/protobuf v1.33.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)
