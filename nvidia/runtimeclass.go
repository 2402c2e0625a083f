package nvidia

import (
	"fmt"
	"regexp"
	"strings"
)

var dnsLabel = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)

const runtimeClass = `apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: %[1]q
handler: %[1]q
`

// RuntimeClasses renders the Kubernetes objects that let a pod ask for each
// runtime by name, as YAML for kubectl apply.
func (o Options) RuntimeClasses() ([]byte, error) {
	in := o.Intent()
	if err := in.Validate(); err != nil {
		return nil, err
	}
	var objects []string
	for _, r := range in.Runtimes {
		if !dnsLabel.MatchString(r.Name) {
			return nil, fmt.Errorf("runtime name %q is not a DNS label, which Kubernetes requires of a handler", r.Name)
		}
		objects = append(objects, fmt.Sprintf(runtimeClass, r.Name))
	}
	return []byte(strings.Join(objects, "---\n")), nil
}
