package live

import (
	"context"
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
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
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
func (a *answer) readCRIConfig(text string) (err error) {
	if a.config, err = parse("the configuration in its CRI status", []byte(text), tree.JSON); err != nil {
		return err
	}
	a.Default = member(a.config, "containerd", "default_runtime_name").Str()
	a.Runtimes = map[string]runtimeconfig.LoadedRuntime{}
	for _, runtime := range member(a.config, "containerd", "runtimes").Members() {
		options := member(runtime, "options")
		a.Runtimes[runtime.Key] = runtimeconfig.LoadedRuntime{
			Type:          member(runtime, "runtime_type").Str(),
			Binary:        a.option(options, "BinaryName").Str(),
			SystemdCgroup: a.option(options, "SystemdCgroup").True(),
		}
	}
	return nil
}

// option picks among the spellings of a key as containerd does: 1.x tries four
// in turn, and 2.x takes the last of any in byte order.
func (a *answer) option(options *tree.Node, key string) *tree.Node {
	spellings := []string{key, strings.ToLower(key), strings.ToUpper(key), strings.ToLower(key[:1]) + key[1:]}
	if !strings.HasPrefix(strings.TrimPrefix(a.Release, "v"), "1.") {
		spellings = slices.Sorted(options.Keys())
		slices.Reverse(spellings)
	}
	for _, spelling := range spellings {
		if value := options.Get(spelling); value != nil && strings.EqualFold(spelling, key) {
			return value
		}
	}
	return nil
}
