package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Pull is what a driver says of one pull.
type Pull struct {
	Endpoints []runtimeconfig.Endpoint
	Findings  []Finding
}

// Endpoints predicts where the daemon would go for an image.
func (d Daemon) Endpoints(node fs.FS, name string) (*runtimeconfig.Pull, error) {
	if err := argument.NotNil("node", node); err != nil {
		return nil, err
	}
	reference, ok := image.ParseReference(name)
	if !ok {
		const format = `%q is not the name of an image, such as "registry.example/team/app:1.0"`
		return nil, fmt.Errorf(format, secret.Text(name))
	}
	if d.Driver.Endpoints == nil {
		return nil, fmt.Errorf("predicting the pulls of %s: %w", d.Title, errors.ErrUnsupported)
	}
	l, err := d.Launch(node)
	if err != nil {
		return nil, err
	}
	next, provisioner, doubts, err := l.Upcoming()
	if err != nil {
		return nil, l.explainUnseen(err)
	}
	pull, err := next.pull(reference)
	if err != nil {
		return nil, l.explainUnseen(err)
	}
	public := &runtimeconfig.Pull{
		Daemon: d.Name, Image: name, Endpoints: orNone(pull.Endpoints),
		Findings: Public(slices.Concat(pull.Findings, doubts)),
	}
	if provisioner != nil {
		relocate := provisioner.Relocate(next.Node)
		eachPosition(&runtimeconfig.Effective{Findings: public.Findings}, relocate)
		for i := range public.Endpoints {
			relocate(&public.Endpoints[i].Origin.Position)
		}
	}
	return public, nil
}

// pull applies the rules that hold for every daemon: one that does not run pulls nothing,
// an answer says what limits it, and no URL shows a password.
func (l *Launch) pull(reference image.Reference) (Pull, error) {
	p, err := l.Likeliest()
	if err != nil {
		return Pull{}, err
	}
	caveats := l.caveats([]Prediction{p})
	if v := p.Summary(); v.Outcome != runtimeconfig.Runs {
		return Pull{Findings: slices.Concat(v.Faults, caveats)}, nil
	}
	pull, err := l.Driver.Endpoints(l, p, reference)
	for i := range pull.Endpoints {
		e := &pull.Endpoints[i]
		e.URL = secret.Text(e.URL)
		if strings.HasPrefix(e.URL, "http://") {
			e.TLS = runtimeconfig.TLS{}
		}
	}
	pull.Findings = append(pull.Findings, caveats...)
	return pull, err
}
