package live

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// get uses a bare transport, which knows no proxy and follows no redirect.
func get(ctx context.Context, dial dialer, path string, format tree.Format) (*tree.Node, error) {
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
	body, err := io.ReadAll(io.LimitReader(response.Body, tree.MaxSize))
	if err != nil {
		return nil, err
	}
	return parse(path, body, format)
}
