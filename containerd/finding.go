package containerd

import (
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// finding is a runtimeconfig.Finding in the making.
type finding runtimeconfig.Finding

func problem(code runtimeconfig.Code, at tree.Position, format string, args ...any) finding {
	return finding{Code: code, Position: runtimeconfig.Position(at), Message: secret.Text(fmt.Sprintf(format, args...))}
}

func (f finding) remedy(format string, args ...any) finding {
	f.Remedy = secret.Text(fmt.Sprintf(format, args...))
	return f
}

// see relates f to the nodes that some file holds.
func (f finding) see(nodes ...*tree.Node) finding {
	for _, n := range nodes {
		if at := runtimeconfig.Position(n.Position()); at.File != "" && at != f.Position {
			f.Related = append(f.Related, at)
		}
	}
	return f
}

func (f finding) at() tree.Position { return tree.Position(f.Position) }

func (f finding) fix(edit runtimeconfig.Edit) finding {
	f.Fix = edit
	return f
}

func (f finding) as(severity runtimeconfig.Severity) runtimeconfig.Finding {
	f.Severity = severity
	return runtimeconfig.Finding(f)
}

// show spells the value at key for a message.
func show(key []string, value *tree.Node) string {
	if value == nil {
		return "unset"
	}
	return secret.Redact(key, value).JSON()
}

// shortKey spells a key without the plugin that it belongs to.
func shortKey(key []string) string {
	if len(key) > 2 && key[0] == "plugins" {
		key = key[2:]
	}
	return tree.FormatPath(key)
}
