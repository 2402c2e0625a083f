package live

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	introspection "github.com/containerd/containerd/api/services/introspection/v1"
	version "github.com/containerd/containerd/api/services/version/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	grpcstatus "google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func askContainerd(ctx context.Context, dial dialer) (*Status, error) {
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) }))
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	running, err := version.NewVersionClient(conn).Version(ctx, nil)
	if err != nil {
		return nil, err
	}
	status := &Status{Release: running.GetVersion(), Outcome: runtimeconfig.Runs}
	answer, err := cri.NewRuntimeServiceClient(conn).Status(ctx, &cri.StatusRequest{Verbose: true})
	switch {
	case grpcstatus.Code(err) == codes.Unimplemented:
		status.Outcome = runtimeconfig.NoCRI
		status.Cause, err = criFailure(ctx, conn)
	case err == nil:
		err = status.readCRIConfig(answer.GetInfo()["config"])
	}
	return status, err
}

// criFailure returns the error of the first CRI plugin that failed. Later ones only depend on it.
func criFailure(ctx context.Context, conn *grpc.ClientConn) (string, error) {
	answer, err := introspection.NewIntrospectionClient(conn).Plugins(ctx, &introspection.PluginsRequest{})
	for _, plugin := range answer.GetPlugins() {
		if plugin.GetInitErr() != nil && (plugin.GetID() == "cri" || plugin.GetType() == "io.containerd.cri.v1") {
			return secret.Text(plugin.GetType() + "." + plugin.GetID() + ": " + plugin.GetInitErr().GetMessage()), nil
		}
	}
	return "", err
}

func (s *Status) readCRIConfig(text string) error {
	var config struct {
		EnableCDI  *bool
		Containerd struct {
			DefaultRuntimeName string
			Runtimes           map[string]struct {
				RuntimeType string
				Options     map[string]any
			}
		}
	}
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return fmt.Errorf("reading the configuration in its CRI status: %w", err)
	}
	s.Default, s.cdi = config.Containerd.DefaultRuntimeName, config.EnableCDI
	s.Runtimes = map[string]runtimeconfig.LoadedRuntime{}
	for name, runtime := range config.Containerd.Runtimes {
		binary, _ := s.option(runtime.Options, "BinaryName").(string)
		s.Runtimes[name] = runtimeconfig.LoadedRuntime{
			Type: runtime.RuntimeType, Binary: binary, SystemdCgroup: s.option(runtime.Options, "SystemdCgroup") == true,
		}
	}
	return nil
}

// option picks among the spellings of a key as containerd does: 1.x prefers the
// exact one, and 2.x takes the last in byte order.
func (s *Status) option(options map[string]any, key string) any {
	if value, ok := options[key]; ok && strings.HasPrefix(strings.TrimPrefix(s.Release, "v"), "1.") {
		return value
	}
	for _, spelling := range slices.Backward(slices.Sorted(maps.Keys(options))) {
		if strings.EqualFold(spelling, key) {
			return options[spelling]
		}
	}
	return nil
}
