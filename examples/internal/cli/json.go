package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func (p *Program) printJSON(value any) {
	p.hasPrinted = true
	if err := json.NewEncoder(p.Out).Encode(value); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// printPlan adds to the plan's JSON the error, if any, with which applying it failed.
func (p *Program) printPlan(plan *runtimeconfig.Plan, failure error) {
	if failure == nil {
		p.printJSON(plan)
		return
	}
	// A plan and a string can always be encoded.
	members := map[string]json.RawMessage{}
	text, _ := json.Marshal(plan)
	_ = json.Unmarshal(text, &members)
	members["error"], _ = json.Marshal(failure.Error())
	p.printJSON(members)
}

// printFailure says why there is no plan.
func (p *Program) printFailure(err error) {
	refused := &runtimeconfig.RefusedError{}
	errors.As(err, &refused)
	p.printJSON(struct {
		Error    string                 `json:"error"`
		Findings runtimeconfig.Findings `json:"findings"`
	}{err.Error(), append(runtimeconfig.Findings{}, refused.Findings...)})
}
