package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Change shows the plan for an edit and, with -apply, carries it out. The node is
// nil for a change that concerns no daemon.
func (p *Program) Change(ctx context.Context, node *host.Node, owner string, edit runtimeconfig.Edit) error {
	edit = p.policy.For(edit)
	if p.Applies {
		result, err := p.Root.Change(ctx, owner, p.options(node), edit)
		p.report(result, err)
		return err
	}
	plan, err := runtimeconfig.NewPlan(p.Root, owner, edit)
	if err != nil {
		return err
	}
	if p.show(plan, nil) {
		fmt.Fprintf(os.Stderr, "Nothing was written: pass -apply. Activation needed: %s.\n", plan.Activation())
	}
	return nil
}

// IfInstalled returns the edit, which then refuses to rely on a program that the node lacks.
// A plan only warns of that, since a bootstrapper may install the program later.
func (p *Program) IfInstalled(owner string, edit runtimeconfig.Edit) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if err := edit(draft); err != nil {
			return err
		}
		// If the trial fails, the real plan says why.
		trial, _ := runtimeconfig.NewPlan(p.Root, owner, p.policy.For(edit))
		missing := slices.DeleteFunc(trial.Findings(), func(f runtimeconfig.Finding) bool {
			return f.Code.Kind() != runtimeconfig.KindMissingProgram || f.Severity == runtimeconfig.SeverityInfo
		})
		if len(missing) > 0 {
			return &runtimeconfig.RefusedError{Reason: "the state needs a program that is not installed", Findings: missing}
		}
		return nil
	}
}

// Drift returns how the running daemon differs from its files, or nothing if none answers.
func (p *Program) Drift(ctx context.Context, node *host.Node) (runtimeconfig.Findings, error) {
	lag, err := live.Behind(p.Root, node)(ctx)
	if lag == nil {
		return nil, err
	}
	return lag.Findings, nil
}

// Warn prints findings with their source lines.
func (p *Program) Warn(findings runtimeconfig.Findings) {
	fmt.Fprint(os.Stderr, findings.Describe(p.Root))
}

func (p *Program) options(node *host.Node) *host.ApplyOptions {
	waiting := func() { fmt.Fprintln(os.Stderr, "Waiting for another program that is changing the node.") }
	opts := &host.ApplyOptions{Waiting: waiting}
	if p.restart && node != nil {
		opts.Node, opts.Check = node, live.Check(p.Root, node)
		if p.CatchesUp {
			opts.CatchUp = live.Behind(p.Root, node)
		}
	}
	return opts
}

// show prints a plan, and reports whether it changes a configuration file or adopts something.
// The failure is that of applying it.
func (p *Program) show(plan *runtimeconfig.Plan, failure error) bool {
	diff := plan.Diff()
	p.Differs = p.Differs || diff != ""
	if p.PrintsJSON {
		p.printPlan(plan, failure)
	} else {
		fmt.Fprint(p.Out, diff)
	}
	// These findings get no source lines, since the plan may have moved those.
	for _, f := range plan.Findings() {
		fmt.Fprintln(os.Stderr, f)
		if f.Remedy != "" {
			fmt.Fprintln(os.Stderr, "  remedy:", f.Remedy)
		}
	}
	adopts := p.policy.Adopt && !plan.Empty()
	switch {
	case diff != "":
	case adopts:
		fmt.Fprintln(os.Stderr, "Only the record of what is adopted changes.")
	default:
		fmt.Fprintln(os.Stderr, "Nothing to change.")
	}
	return diff != "" || adopts
}

func (p *Program) report(result host.Result, err error) {
	if result.Recovered {
		fmt.Fprintln(os.Stderr, "Recovered from an interrupted change.")
	}
	if result.Plan != nil {
		changesFiles := p.show(result.Plan, err)
		if changesFiles && err == nil {
			fmt.Fprintln(os.Stderr, "Written.")
		}
	}
	if result.Behind != nil && err == nil {
		p.Warn(result.Behind.Findings)
	}
	if result.NoJournal && err == nil {
		fmt.Fprintln(os.Stderr, "No journal was kept, since the state folder cannot be written. -state names another.")
	}
	switch {
	case err != nil:
	case result.Activated != runtimeconfig.NoActivation:
		fmt.Fprintf(os.Stderr, "The daemon serves the change after a %s.\n", result.Activated)
	case result.Pending != runtimeconfig.NoActivation:
		fmt.Fprintf(os.Stderr, "The daemon needs a %s before this takes effect.\n", result.Pending)
	}
}
