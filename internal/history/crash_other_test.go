//go:build !linux

package history

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

// crash makes the whole plan, since only Linux recovers a node.
func (h *history) crash(plan *runtimeconfig.Plan) bool {
	h.write(plan.Files())
	return true
}
