package distributions

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// refuseChanges lets a step pass only if it changes no generated file, or the caller accepts that it does not last.
func (p provisioner) refuseChanges(step engine.Step) (*engine.Result, error) {
	result, err := step(p.Launch)
	changes := slices.DeleteFunc(result.Changes(p.Node), func(w engine.Write) bool { return !p.generates(w.Name) })
	if err != nil || len(changes) == 0 {
		return result, err
	}
	if p.IsTransient {
		result.Findings = append(result.Findings, p.lastsUntilBoot())
		return result, nil
	}
	offer, err := p.offer(changes)
	if err != nil {
		return nil, err
	}
	return nil, engine.Refuse("no edit on this node would last", p.problem(codeOwnedElsewhere,
		"%s owns this file, and writes it from an input that is not on the node", p.distribution.Name).
		Do("%s %s", engine.AcceptTransience, offer))
}

func (p provisioner) lastsUntilBoot() engine.Finding {
	d := p.distribution
	writer := d.Name
	if d.Agent != "" {
		writer = d.Agent + ", the provisioner of " + d.Name + ","
	}
	const message = "%s writes this file anew when the node boots or is provisioned, which undoes the edit"
	return p.problem(engine.CodeTransient, message, writer).Do("Run again at each boot, or put the settings in %s.", d.Input).Warning()
}

// offer says how to make the changes in the distribution's input, secrets masked.
func (p provisioner) offer(changes []engine.Write) (string, error) {
	d := p.distribution
	wish := distro.Wish{Settings: tree.NewTable()}
	var removals string
	for _, w := range changes {
		old, edited := treesOf(p.Node, w)
		wish.File = edited
		for _, c := range tree.Moved(old, edited) {
			if c.New == nil {
				removals += fmt.Sprintf("# Leave out %s.\n", secret.Path(c.Path))
			} else {
				wish.Settings = tree.Put(wish.Settings, c.Path, c.New)
			}
		}
	}
	if d.OfferVersion != 0 {
		var err error
		if wish.Settings, err = inLayout(schema.Layout(d.OfferVersion), wish); err != nil {
			return fmt.Sprintf("Or move %s to version 3 first: %v.", d.Input, err), nil //nolint:nilerr // that is the remedy
		}
	}
	if d.Offer == nil {
		text, err := distro.TOML(wish.Settings)
		return fmt.Sprintf("Or look in %s for an equivalent of these settings:\n\n%s%s", d.Input, removals, text), err
	}
	text, err := d.Offer(wish)
	return fmt.Sprintf("Or put this in %s:\n\n%s%s", d.Input, removals, text), err
}

// inLayout returns a wish's settings in the tables of another config version.
func inLayout(to schema.Layout, wish distro.Wish) (*tree.Node, error) {
	from, _, err := schema.LayoutOf(wish.File)
	if err != nil {
		return nil, err
	}
	var changes []tree.Change
	for key, value := range wish.Settings.Without("version").Leaves() {
		setting := from.Follow(key, schema.ModelLayout)
		if to.Path(setting...) == nil {
			return nil, fmt.Errorf("version %d has no %s", to, schema.ShortKey(key))
		}
		changes = append(changes, tree.Change{Path: setting, New: value})
	}
	return to.Apply(tree.NewTable(), changes)
}
