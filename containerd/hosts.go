package containerd

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
)

// Hosts is a registry's hosts.toml: where containerd gets that registry's images.
type Hosts struct {
	// Mirrors are tried in order.
	Mirrors []*Host
	// Server is tried last. With no URL it is the registry itself.
	Server Host

	// asked are the mirrors that the caller has named, and so relies on.
	asked []string
}

// Equal reports whether two files declare the same.
func (h Hosts) Equal(other Hosts) bool {
	h.asked, other.asked = nil, nil
	return reflect.DeepEqual(h, other)
}

// Host is a mirror or a server. A zero field is one that the file does not set.
type Host struct {
	URL string `json:"server,omitzero"`
	// Capabilities are some of "pull", "resolve", "push" and "referrers". Unset, it has all.
	Capabilities []string `json:"capabilities,omitzero"`
	// CA lists files of certificates to trust. Relative paths start beside hosts.toml.
	CA         []string            `json:"ca,omitzero"`
	Client     []KeyPair           `json:"client,omitzero"`
	SkipVerify *bool               `json:"skip_verify,omitzero"`
	Header     map[string][]string `json:"header,omitzero"`
	// OverridePath stops containerd from adding /v2 to the URL.
	OverridePath *bool  `json:"override_path,omitzero"`
	DialTimeout  string `json:"dial_timeout,omitzero"`
}

// KeyPair names the files of a client certificate. Key is empty if Cert holds both.
type KeyPair struct {
	Cert string `json:"cert,omitzero"`
	Key  string `json:"key,omitzero"`
}

// Mirror returns the mirror at a URL. If there is none it adds one, last, that can
// pull and resolve. As in containerd, the scheme "https://" and a final "/v2" may be left out.
func (h *Hosts) Mirror(url string) *Host {
	h = cmp.Or(h, &Hosts{})
	i := slices.IndexFunc(h.Mirrors, isHostAt(url))
	if i < 0 {
		i = len(h.Mirrors)
		h.Mirrors = append(h.Mirrors, model.MakeMaps(&Host{URL: url, Capabilities: []string{"pull", "resolve"}}))
	}
	h.asked = append(h.asked, h.Mirrors[i].URL)
	return h.Mirrors[i]
}

// Prefer puts these mirrors first, in this order, adding those that are missing.
func (h *Hosts) Prefer(urls ...string) {
	h = cmp.Or(h, &Hosts{})
	for _, url := range slices.Backward(urls) {
		mirror := h.Mirror(url)
		others := slices.DeleteFunc(h.Mirrors, func(other *Host) bool { return other == mirror })
		h.Mirrors = slices.Insert(others, 0, mirror)
	}
}

// Remove removes the mirror at a URL, if there is one.
func (h *Hosts) Remove(url string) {
	if h != nil {
		h.Mirrors = slices.DeleteFunc(h.Mirrors, isHostAt(url))
	}
}

func isHostAt(url string) func(*Host) bool {
	// A caller who names a namespace goes on to set OverridePath, so nothing is added to that path.
	isNamespace := strings.Contains(fullHostURL(url), "/v2/")
	return func(h *Host) bool {
		return h != nil && (fullHostURL(h.URL) == fullHostURL(url) || (!isNamespace && h.apiURL() == (&Host{URL: url}).apiURL()))
	}
}

// apiURL returns where containerd asks the host.
func (h *Host) apiURL() string {
	if h.OverridePath != nil && *h.OverridePath {
		return fullHostURL(h.URL)
	}
	return strings.TrimSuffix(fullHostURL(h.URL), "/v2") + "/v2"
}

func fullHostURL(url string) string {
	if !strings.HasPrefix(url, "http") {
		url = "https://" + url
	}
	return strings.TrimRight(url, "/")
}

// validate refuses what makes containerd pass over the whole file.
func (h *Hosts) validate() error {
	faults := []error{h.Server.validate()}
	seen := map[string]bool{}
	for _, mirror := range h.Mirrors {
		switch {
		case mirror == nil || mirror.URL == "":
			return errors.New("a mirror needs a URL")
		case seen[mirror.URL]:
			return fmt.Errorf("the mirror %q is listed twice", secret.Text(mirror.URL))
		}
		seen[mirror.URL] = true
		faults = append(faults, mirror.validate())
	}
	return errors.Join(faults...)
}

func (h *Host) validate() error {
	name := secret.Text(h.URL)
	u, err := url.Parse(fullHostURL(h.URL))
	isURL := err == nil && u.Host != "" && !strings.HasSuffix(u.Host, ":")
	if h.URL != "" && !isURL {
		return fmt.Errorf("host %q is not an http or https URL", name)
	}
	known := []string{"pull", "resolve", "push", "referrers"}
	for _, capability := range h.Capabilities {
		if !slices.Contains(known, strings.ToLower(capability)) {
			return fmt.Errorf("host %q: %q is none of the capabilities %s", name, capability, strings.Join(known, ", "))
		}
	}
	if _, err := time.ParseDuration(h.DialTimeout); h.DialTimeout != "" && err != nil {
		return fmt.Errorf("host %q: dial_timeout: %w", name, err)
	}
	if slices.ContainsFunc(h.Client, func(pair KeyPair) bool { return pair.Cert == "" }) {
		return fmt.Errorf("host %q: a client key needs its certificate", name)
	}
	return nil
}
