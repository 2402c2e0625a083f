package docker

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// People also start comments with "#". This makes each one that hujson knows, "//#", and
// plainJSON undoes it in strings. After a star, the slashes would end a block comment.
var slashHashes = strings.NewReplacer("*#", "*#", "#", "//#")

// plainJSON returns the text without comments and trailing commas, and whether it had comments.
func plainJSON(src []byte) (plain []byte, hadComments bool, err error) {
	text := slashHashes.Replace(strings.TrimPrefix(string(src), "\ufeff"))
	// As an array's only item, the value may be missing. A line comment needs its line end.
	blanked, err := hujson.Standardize([]byte("[" + text + "\n]"))
	if err != nil {
		return nil, false, err
	}
	blanked = blanked[1 : 1+len(text)]

	// hujson has put spaces in the place of what it removes.
	var out strings.Builder
	done := 0
	for _, gap := range spaces.FindAllIndex(blanked, -1) {
		start, end := gap[0], gap[1]
		removed := text[start:end]
		if removed == string(blanked[start:end]) {
			continue
		}
		hadComments = hadComments || strings.Trim(removed, ", \t\r\n") != ""
		out.WriteString(text[done:start])
		// A line that held nothing else goes. Any other keeps its indentation and its end.
		startsLine := start == 0 || text[start-1] == '\n'
		lineEnd := removed[len(strings.TrimRight(removed, "\r\n")):]
		if !startsLine {
			out.WriteString(lineEnd)
		} else if lineEnd == "" {
			out.WriteString(strings.TrimSuffix(removed, strings.TrimLeft(removed, " \t")))
		}
		done = end
	}
	text = strings.ReplaceAll(out.String()+text[done:], "//#", "#")
	if strings.TrimSpace(text) == "" {
		text = emptyObject
	}
	return []byte(text), hadComments, nil
}

// spaces matches the spaces up to a token or the end of a line.
var spaces = regexp.MustCompile(`[ \t]+(\r?\n)?`)

// offeringPlainJSON gives a finding on the file's syntax a fix, if only comments and trailing commas are at fault.
func (p *prediction) offeringPlainJSON(f engine.Finding) engine.Finding {
	if p.Node == nil {
		return f
	}
	if result, _ := standardize(p.MainFile)(p.Launch); result == nil {
		return f
	}
	return f.Fixed(standardize(p.MainFile)).
		Do("Remove the comments and trailing commas. If there are comments, the fix keeps a copy of the file beside it.")
}

// standardize is the repair that makes a file plain JSON, after saving what somebody wrote in comments.
func standardize(name string) engine.Step {
	return func(l *engine.Launch) (*engine.Result, error) {
		src, _ := rootfs.ReadFile(l.Node, name) // a file that cannot be read has nothing to repair
		plain, hadComments, err := plainJSON(src)
		if err != nil || len(src) == 0 || !json.Valid(plain) {
			return nil, nil
		}
		result := &engine.Result{Writes: []engine.Write{engine.Restarting(name, plain)}}
		if hadComments {
			backup := engine.Write{Name: l.UnusedName(name + ".orig"), Content: src}
			backup.Mode = 0o600
			result.Writes = append(result.Writes, backup)
		}
		return result, nil
	}
}
