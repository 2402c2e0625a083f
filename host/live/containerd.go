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

func askContainerd(ctx context.Context, dial dialer) (*answer, error) {
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) }))
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	versions, err := version.NewVersionClient(conn).Version(ctx, nil)
	if err != nil {
		return nil, err
	}
	running := &answer{Status: Status{Release: versions.GetVersion(), Outcome: runtimeconfig.Runs}}
	criStatus, err := cri.NewRuntimeServiceClient(conn).Status(ctx, &cri.StatusRequest{Verbose: true})
	switch {
	case grpcstatus.Code(err) == codes.Unimplemented:
		running.Outcome = runtimeconfig.NoCRI
		running.Cause, err = criFailure(ctx, conn)
	case err == nil:
		err = running.readCRIConfig(criStatus.GetInfo()["config"])
	}
	return running, err
}

// criFailure returns the error of the first CRI plugin that failed. Later ones only depend on it.
func criFailure(ctx context.Context, conn *grpc.ClientConn) (string, error) {
	response, err := introspection.NewIntrospectionClient(conn).Plugins(ctx, &introspection.PluginsRequest{})
	for _, plugin := range response.GetPlugins() {
		isCRI := plugin.GetID() == "cri" || plugin.GetType() == "io.containerd.cri.v1"
		if isCRI && plugin.GetInitErr() != nil {
			return secret.Text(plugin.GetType() + "." + plugin.GetID() + ": " + plugin.GetInitErr().GetMessage()), nil
		}
	}
	return "", err
}

// readCRIConfig reads the JSON that a verbose CRI status has under "config".
func (a *answer) readCRIConfig(text string) error {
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
	a.Default = config.Containerd.DefaultRuntimeName
	a.cdi = config.EnableCDI
	a.Runtimes = map[string]runtimeconfig.LoadedRuntime{}
	for name, runtime := range config.Containerd.Runtimes {
		binary, _ := a.option(runtime.Options, "BinaryName").(string)
		a.Runtimes[name] = runtimeconfig.LoadedRuntime{
			Type:          runtime.RuntimeType,
			Binary:        binary,
			SystemdCgroup: a.option(runtime.Options, "SystemdCgroup") == true,
		}
	}
	return nil
}

// option picks among the spellings of a key as containerd does: 1.x prefers the
// exact one, and 2.x takes the last in byte order.
func (a *answer) option(options map[string]any, key string) any {
	prefersExact := strings.HasPrefix(strings.TrimPrefix(a.Release, "v"), "1.")
	if value, ok := options[key]; ok && prefersExact {
		return value
	}
	for _, spelling := range slices.Backward(slices.Sorted(maps.Keys(options))) {
		if strings.EqualFold(spelling, key) {
			return options[spelling]
		}
	}
	return nil
}
