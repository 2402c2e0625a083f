package loading

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Reflag implements [engine.Driver.Reflag].
func Reflag(now engine.Prediction, values []tree.Change) (changes []service.Change) {
	p := now.(*Prediction)
	for _, flag := range settingFlags {
		key := p.Layout.Path(flag.setting...)
		i := slices.IndexFunc(values, func(c tree.Change) bool { return slices.Equal(c.Path, key) })
		if i < 0 || tree.Equal(p.Value(key), values[i].New) {
			continue
		}
		for _, use := range p.Command.Uses(flag.names...) {
			changes = append(changes, p.Command.Repeating(use, "--"+flag.names[0], values[i].New.AsList().Strings()...))
		}
	}
	return changes
}
