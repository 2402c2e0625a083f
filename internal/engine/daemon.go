package engine

import (
	"reflect"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Daemon is a driver with what the caller has said of one daemon. The public Daemon
// types forward to it.
type Daemon struct {
	*Driver
	// Public is the value that the caller holds.
	Public runtimeconfig.Daemon
	// These are its fields Release, ConfigPath and Args.
	StatedRelease, StatedPath string
	Args                      []string
}

// Ensure returns the edit that puts an intent into effect.
func (d Daemon) Ensure(in runtimeconfig.Intent) runtimeconfig.Edit {
	settings := Lasting(func(l *Launch) (*Result, error) { return l.Solve(runtimeconfig.Runs, l.ensure(in)) })
	if len(in.Registries) == 0 {
		return d.Run(settings)
	}
	rest := in
	rest.Registries = nil
	// A caller that sees only the registries' folder asks nothing of the daemon's own files.
	if reflect.ValueOf(rest).IsZero() && !d.HasRegistrySettings {
		return d.Run(ensureRegistries(in))
	}
	return d.Run(InTurn(settings, ensureRegistries(in)))
}

// Rewrite is Ensure for the text of the main file.
func (d Daemon) Rewrite(src []byte, in runtimeconfig.Intent) ([]byte, runtimeconfig.Findings, error) {
	l, err := d.Launch(nil)
	if err != nil {
		return nil, nil, err
	}
	l.text = src
	if slices.ContainsFunc(in.Registries, d.needsOwnFiles) {
		const format = "%s keeps these registry settings in other files, which only Ensure can write"
		return nil, nil, l.PublishError(l.Unsupported(format, l.Title))
	}
	s, err := l.search(runtimeconfig.Runs, l.ensure(in))
	if err != nil {
		return nil, nil, l.PublishError(err)
	}
	main, err := s.launch.Open(l.MainFile)
	if err != nil {
		return nil, nil, err
	}
	return main.Doc.Bytes(), Public(s.remarks()), nil
}

// ensure applies the rules for an intent that are the same for every daemon.
func (l *Launch) ensure(in runtimeconfig.Intent) Requester {
	if len(in.CDISpecDirs) == 0 {
		in.CDISpecDirs = nil
	}
	return func(targets []Prediction) (*Request, error) {
		if err := in.Validate(); err != nil {
			return nil, err
		}
		if on := true; in.CDIIfSupported && targets[0].HasCDI() {
			in.CDI = &on
		}
		if l.tenure != nil {
			in = l.tenure.NoteIntent(in)
		}
		if in.Default == "" && len(in.Remove) > 0 {
			if err := l.checkDefaultStays(targets[0], in.Remove); err != nil {
				return nil, err
			}
		}
		return l.Driver.Ensure(targets, in)
	}
}

func (l *Launch) checkDefaultStays(p Prediction, removed []string) error {
	standard := p.Setting(p.Summary().DefaultKey)
	if !slices.Contains(removed, standard.Value.Str()) {
		return nil
	}
	return Refuse("the default runtime cannot be removed unless another takes its place",
		Problem(l.Codes.UndefinedDefault, l.placeOf(standard), "%q is the default runtime", standard.Value.Text).
			Do("Name a new default in the same request."))
}

// Run returns the edit that writes a step's result to the draft.
func (d Daemon) Run(step Step) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if draft == nil || review.Of(draft) == nil {
			return review.ErrNoDraft
		}
		draft.Guard(d.Public)
		tenure := TenureOf(draft, d)
		if tenure == nil {
			return nil // Guard has failed, and so does the plan
		}
		plan := review.Of(draft)
		l, err := d.Launch(plan.Draft)
		if err != nil {
			return err
		}
		l.JoinPlan(plan)
		l.tenure, l.IsTransient = tenure, plan.Transient
		l.EditsFlags, l.Adopts = plan.EditFlags, plan.Adopt
		if err := l.chooseDropIn(plan.DropIn); err != nil {
			return l.PublishError(err)
		}
		result, err := step(l)
		if err != nil {
			return l.PublishError(err)
		}
		return l.tenure.Write(result)
	}
}

// Lasting returns a step whose result survives the node's provisioner, if there is one.
func Lasting(step Step) Step {
	return func(l *Launch) (*Result, error) {
		provisioner, err := l.provisioner()
		switch {
		case err != nil:
			return nil, err
		case provisioner == nil:
			return step(l)
		}
		return provisioner.Carry(step)
	}
}

func (l *Launch) provisioner() (Provisioner, error) {
	if l.Provisioner == nil {
		return nil, nil
	}
	return l.Provisioner(l)
}

// PublishError gives a refusal its public form, with the fixes that are safe.
func (l *Launch) PublishError(err error) error {
	if r, ok := errs.As[*refusal](err); ok {
		return r.public(l.withFixes(r.findings))
	}
	return err
}
