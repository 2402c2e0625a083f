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

// printFailure says why there is no plan.
func (p *Program) printFailure(err error) {
	refused := &runtimeconfig.RefusedError{}
	errors.As(err, &refused)
	p.printJSON(struct {
		Error    string                 `json:"error"`
		Findings runtimeconfig.Findings `json:"findings"`
	}{err.Error(), append(runtimeconfig.Findings{}, refused.Findings...)})
}
