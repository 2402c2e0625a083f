package crio

import (
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// request hands a finished revision to the engine.
func (r *revision) request(targets []engine.Prediction) *engine.Request {
	request := &engine.Request{Options: r.options, Remarks: r.remarks}
	ofFlags := r.leaveToFlags()
	// The proposal rests on the handlers as they are, so it comes before any is taken as installed.
	propose := engine.Only(r.proposal())
	for _, path := range r.open {
		if len(path) == len(handlersPath)+1 && tree.HasPrefix(path, handlersPath) {
			r.reliedOn = append(r.reliedOn, path[len(handlersPath)])
		}
	}
	for _, target := range targets {
		before := target.(*prediction)
		if slices.ContainsFunc(slices.Collect(maps.Values(before.handlers)), before.isPending) {
			// Predict as if the program were there, since the edit must be right on that day too.
			*before = *before.predict(before.release)
		}
		goal := engine.Goal{Before: before, Asked: r.asked, OfFlags: ofFlags, Open: slices.Clip(r.open)}
		for _, h := range before.handlers {
			if !h.isLoaded() {
				goal.Open = append(goal.Open, h.path)
			}
		}
		goal.Objections = func(after engine.Prediction) []engine.Finding { return after.(*prediction).droppedSince(before) }
		request.Goals = append(request.Goals, goal)
	}
	request.Goals[0].Propose = propose
	return request
}

// droppedSince returns a finding for each dropped handler that was loaded, or that the edit relies on.
func (p *prediction) droppedSince(before *prediction) (findings []engine.Finding) {
	for _, name := range p.handlerNames() {
		isWanted := slices.Contains(p.reliedOn, name) || before.handlers[name].isLoaded()
		if h := p.handlers[name]; isWanted && !h.isLoaded() {
			f := h.explainFlaw("CRI-O would drop the handler %q, which %s")
			f.Code = codeIneffectiveEdit
			findings = append(findings, f)
		}
	}
	return findings
}

// options records where the files hold what the owner relies on.
func (r *revision) options(edited engine.Prediction) map[string]runtimeconfig.WriteOptions {
	after := edited.(*prediction)
	options := map[string]runtimeconfig.WriteOptions{}
	for _, path := range r.needs {
		if e := after.entryAround(path); e != nil && e.file != nil {
			// A reload skips CRI-O's own completion of handlers, and forgets its flags.
			needs := options[e.file.Name].Needs
			needs = append(needs, spelling(e.file.Doc.Root(), path))
			options[e.file.Name] = runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart, Needs: needs}
		}
	}
	return options
}

// remarks warns of the programs that the edit's handlers lack, or may lack.
func (r *revision) remarks(edited engine.Prediction) (findings []engine.Finding) {
	after := edited.(*prediction)
	for _, name := range r.reliedOn {
		h := after.handlers[name]
		switch {
		case h == nil:
		case after.isPending(h):
			findings = append(findings, engine.Problem(codeMissingBinary, h.setting(keyPath).position(),
				"CRI-O will drop the handler %q, which needs the missing program %s", name, h.binary).
				Do("Install the program, then restart CRI-O.").Warning())
		case r.Node == nil && h.file != nil && h.kind() == typeOCI && h.text(keyMonitorPath) == "":
			findings = append(findings, engine.Problem(codeUnknownMonitor, h.position(),
				"the handler %q names no monitor, so CRI-O exits unless conmon is on its PATH", name).
				Do("Give the runtime the option %s.", keyMonitorPath).Warning())
		}
	}
	return findings
}
