package live

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func askDocker(ctx context.Context, dial dialer) (*answer, error) {
	body, err := get(ctx, dial, "/info")
	if err != nil {
		return nil, err
	}
	var info struct {
		ServerVersion, DefaultRuntime string
		Runtimes                      map[string]struct{ Path string }
	}
	if err := json.Unmarshal(body, &info); err != nil {
		return nil, fmt.Errorf("reading /info: %w", err)
	}
	running := runningWith(info.ServerVersion, info.DefaultRuntime)
	for name, runtime := range info.Runtimes {
		if !isDockerBuiltIn(name) {
			running.Runtimes[name] = runtimeconfig.LoadedRuntime{Binary: runtime.Path}
		}
	}
	return running, nil
}

func isDockerBuiltIn(name string) bool {
	return name == "runc" || strings.HasPrefix(name, "io.containerd.")
}

func askCRIO(ctx context.Context, dial dialer) (*answer, error) {
	body, err := get(ctx, dial, "/config")
	if err != nil {
		return nil, err
	}
	doc, err := document.Parse("/config", body, tree.TOML)
	if err != nil {
		return nil, err
	}
	var config struct {
		CRIO struct {
			Runtime struct {
				Default  string `json:"default_runtime,omitzero"`
				Runtimes map[string]struct {
					Path string `json:"runtime_path,omitzero"`
				} `json:"runtimes,omitzero"`
			} `json:"runtime,omitzero"`
		} `json:"crio,omitzero"`
	}
	if err := model.Decode(doc.Root(), &config); err != nil {
		return nil, err
	}
	running := runningWith("", config.CRIO.Runtime.Default)
	for name, runtime := range config.CRIO.Runtime.Runtimes {
		running.Runtimes[name] = runtimeconfig.LoadedRuntime{Binary: runtime.Path}
	}
	return running, nil
}

// runningWith returns the answer of a daemon that runs, as yet without its runtimes.
func runningWith(release, defaultRuntime string) *answer {
	return &answer{Status: Status{
		Release:  release,
		Outcome:  runtimeconfig.Runs,
		Default:  defaultRuntime,
		Runtimes: map[string]runtimeconfig.LoadedRuntime{},
	}}
}

// get uses a bare transport, which knows no proxy and follows no redirect.
func get(ctx context.Context, dial dialer, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+path, nil)
	if err != nil {
		return nil, err
	}
	transport := http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, tree.MaxSize))
}
