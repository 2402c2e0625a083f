package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	root "github.com/goruntimeconfig/go-runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/containers"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia/nvml"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

// functions lists every exported function.
var functions = []any{
	root.Diff, root.FormatOf, root.Merge, root.Merge3, root.NewPlan, root.Parse, root.ParsePath, root.Revert,
	runtimeconfig.Diff, runtimeconfig.FormatOf, runtimeconfig.Merge, runtimeconfig.Merge3, runtimeconfig.NewPlan,
	runtimeconfig.Owners, runtimeconfig.Parse, runtimeconfig.ParsePath, runtimeconfig.Revert,
	runtimeconfig.Delete, runtimeconfig.MergeWith, runtimeconfig.Set, containerd.MergeWith,
	podman.Decode, podman.Parse, podman.Update,
	containers.DecodeRegistries, containers.DecodeStorage, containers.Parse, containers.UpdateRegistries,
	containers.UpdateStorage,
	state.Parse, state.Schema,
	containerd.Decode, containerd.DecodeHosts, containerd.Merge, containerd.Migrate, containerd.Parse,
	containerd.Update, containerd.UpdateHosts,
	docker.Decode, docker.Parse, docker.Update,
	crio.Decode, crio.Parse, crio.Update,
	cdi.Check, cdi.Decode, cdi.Load, cdi.MoveRoot, cdi.Parse, cdi.Update, cdi.Validate, cdi.Write,
	nvidia.Check, nvidia.Ensure, nvidia.EnsureSpec, nvidia.Scan,
	nvidia.Configure, nvidia.Decode, nvidia.Parse, nvidia.Update,
	nvidia.DetectSpecMode, nvml.Complete, nvml.GPUs,
	host.Open, host.OpenWith, host.OpenBundle,
	live.Ask, live.Behind, live.Check, live.Drift,
}

// types holds a pointer to every exported type. Reflection finds their methods.
var types = []any{
	new(runtimeconfig.Action), new(runtimeconfig.Activation), new(runtimeconfig.Assignment),
	new(runtimeconfig.CDI), new(runtimeconfig.Change), new(runtimeconfig.Code), new(runtimeconfig.Conflict),
	new(runtimeconfig.Daemon), new(runtimeconfig.DaemonName), new(runtimeconfig.Document),
	new(runtimeconfig.Draft), new(runtimeconfig.Edit), new(runtimeconfig.Effective),
	new(runtimeconfig.FileChange), new(runtimeconfig.Finding), new(runtimeconfig.Findings),
	new(runtimeconfig.Format), new(runtimeconfig.Intent), new(runtimeconfig.Kind),
	new(runtimeconfig.LoadedRuntime), new(runtimeconfig.Origin), new(runtimeconfig.OriginKind),
	new(runtimeconfig.Outcome), new(runtimeconfig.Path), new(runtimeconfig.Plan), new(runtimeconfig.Position),
	new(runtimeconfig.RefusedError), new(runtimeconfig.Runtime), new(runtimeconfig.Setting),
	new(runtimeconfig.SettingChange), new(runtimeconfig.Severity), new(runtimeconfig.SourceError),
	new(runtimeconfig.Support), new(runtimeconfig.Value), new(runtimeconfig.WriteOptions),
	new(runtimeconfig.OwnedSetting), new(runtimeconfig.Owner), new(runtimeconfig.Policy),
	new(runtimeconfig.CNI), new(runtimeconfig.CgroupDriver), new(runtimeconfig.ListPolicy),
	new(runtimeconfig.MergeOptions), new(runtimeconfig.NRI), new(runtimeconfig.Registry),
	new(runtimeconfig.Pull), new(runtimeconfig.Endpoint), new(runtimeconfig.TLS), new(runtimeconfig.ClientCertificate),
	new(runtimeconfig.Network),

	new(state.File),

	new(podman.Config), new(podman.Containers), new(podman.Daemon), new(podman.Destination), new(podman.Engine),
	new(podman.Farms), new(podman.Machine), new(podman.Network), new(podman.Runtime), new(podman.Shell),
	new(podman.Store), new(podman.SubnetPool),

	new(containers.DriverOptions), new(containers.Mirror), new(containers.OldList), new(containers.OldRegistries),
	new(containers.Registries), new(containers.Registry), new(containers.Storage), new(containers.Store),
	new(containers.StoreOptions),

	new(containerd.CNI), new(containerd.CRI), new(containerd.Config), new(containerd.Daemon),
	new(containerd.Debug), new(containerd.GRPC), new(containerd.Host), new(containerd.Hosts),
	new(containerd.KeyPair), new(containerd.Metrics), new(containerd.Mirror), new(containerd.NRI),
	new(containerd.NRIValidator), new(containerd.ProxyPlugin), new(containerd.Registry),
	new(containerd.RegistryAuth), new(containerd.RegistryConfig), new(containerd.Runtime),
	new(containerd.RuntimeOptions), new(containerd.Socket),

	new(docker.AddressPool), new(docker.Builder), new(docker.BuilderGC), new(docker.BuilderGCRule),
	new(docker.BuilderHistory), new(docker.Config), new(docker.Daemon), new(docker.NRI), new(docker.Proxies),
	new(docker.Runtime), new(docker.Ulimit),

	new(crio.Config), new(crio.Daemon), new(crio.Duration), new(crio.Handler), new(crio.Image), new(crio.NRI),
	new(crio.NRIValidator), new(crio.Network), new(crio.Resources), new(crio.RuntimeConfig), new(crio.Workload),

	new(cdi.ContainerEdits), new(cdi.Device), new(cdi.DeviceNode), new(cdi.File), new(cdi.Hook),
	new(cdi.IntelRdt), new(cdi.LinuxNetDevice), new(cdi.Mount), new(cdi.Registry), new(cdi.Spec),

	new(nvidia.CLIConfig), new(nvidia.CTKConfig), new(nvidia.Config), new(nvidia.HookConfig),
	new(nvidia.Features), new(nvidia.ModesConfig), new(nvidia.RuntimeConfig), new(nvidia.RuntimeMode),

	new(nvidia.CheckOptions), new(nvidia.Driver), new(nvidia.Flavor), new(nvidia.GPU), new(nvidia.GSPState),
	new(nvidia.Inventory), new(nvidia.MIGDevice), new(nvidia.MIGMode), new(nvidia.Options),
	new(nvidia.PCIDevice), new(nvidia.ScanOptions), new(nvidia.Source), new(nvidia.SpecOptions),

	new(host.ApplyOptions), new(host.DiagnoseOptions), new(host.DiscoverOptions), new(host.Node),
	new(host.OpenOptions), new(host.Lag), new(host.Result), new(host.Root), new(host.WatchOptions),

	new(nvidia.Naming), new(nvidia.SpecMode), new(host.DeviceFile), new(host.DeviceOptions),

	new(live.Status),
}

// TestListsHoldTheWholeAPI keeps the tests that go through the lists from going stale.
func TestListsHoldTheWholeAPI(t *testing.T) {
	listed := map[string]bool{}
	for _, function := range functions {
		listed[functionName(function)] = true
	}
	for _, pointer := range types {
		listed[typeName(reflect.TypeOf(pointer).Elem())] = true
	}
	source := readAPI(t)
	for name := range listed {
		assert.Contains(t, source, name, "the source was not fully read")
	}
	for name, declared := range source {
		if !declared.isMethod {
			assert.True(t, listed[name], "add %s to the lists in api_test.go", name)
		}
	}
}

// functionName returns a name such as "host/live.Ask".
func functionName(function any) string {
	full := runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
	dot := strings.LastIndex(full, ".")
	return qualified(full[:dot], full[dot+1:])
}

func typeName(t reflect.Type) string {
	if t == reflect.TypeFor[runtimeconfig.SourceError]() {
		return "runtimeconfig.SourceError" // reflection sees through an alias
	}
	return qualified(t.PkgPath(), t.Name())
}

func qualified(importPath, name string) string {
	if importPath == module {
		return "root." + name
	}
	return relative(importPath) + "." + name
}

// declaration is an exported function, type or method, as the source has it.
type declaration struct {
	isMethod   bool
	parameters []string
}

var notPublic = regexp.MustCompile(`(^|/)(internal|examples|testdata)/|_test\.go$`)

// readAPI returns the declarations of the public packages by names such as
// "cdi.Load", "cdi.Spec" and "cdi.Spec.MinimumVersion".
func readAPI(t *testing.T) map[string]declaration {
	api := map[string]declaration{}
	for name, text := range files(t, ".go") {
		if notPublic.MatchString(name) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		require.NoError(t, err)
		importPath := path.Join(module, path.Dir(name))
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				// The root's types are those of runtimeconfig under a second name.
				if node.Name.IsExported() && importPath != module {
					api[qualified(importPath, node.Name.Name)] = declaration{}
				}
			case *ast.FuncDecl:
				if node.Name.IsExported() {
					api[qualified(importPath, declaredName(node))] = declaration{node.Recv != nil, parameterNames(node)}
				}
			}
		}
	}
	return api
}

// declaredName returns "Load" for a function, and "Spec.MinimumVersion" for a method.
func declaredName(function *ast.FuncDecl) string {
	if function.Recv != nil {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				return receiver.Name + "." + function.Name.Name
			}
		}
	}
	return function.Name.Name
}

func parameterNames(function *ast.FuncDecl) []string {
	var names []string
	for _, field := range function.Type.Params.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}
