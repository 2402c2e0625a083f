package docker

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const commentPattern = `(?:(?://|#)[^\r\n]*|/\*(?:[^*]|\*+[^*/])*\*+/)`

// stringOrComment captures strings, so that what is in them is never taken for a
// comment. A comment on a line of its own takes the line with it.
var stringOrComment = regexp.MustCompile(`(?m)("(?:\\.|[^"\\])*")|^[ \t]*` + commentPattern + `[ \t]*\r?\n|[ \t]*` + commentPattern)

func withoutComments(src []byte) []byte {
	plain := stringOrComment.ReplaceAll(src, []byte("$1"))
	if len(bytes.Trim(plain, "\ufeff \t\r\n")) == 0 {
		return []byte(emptyObject)
	}
	return plain
}

// offeringUncomment gives a note on the file's syntax a fix, if only comments are at fault.
func (l *launch) offeringUncomment(n note, src []byte) note {
	plain, err := l.parse(withoutComments(src))
	if err == nil && !slices.ContainsFunc([]tree.QuirkKind{tree.Comment, tree.TrailingText, tree.UTF16}, plain.Source().Has) {
		n.remedy, n.edit = "Remove the comments. The fix keeps a copy of the file beside it.", l.uncomment
	}
	return n
}

// uncomment removes the file's comments, after saving what somebody wrote in them.
func (l *launch) uncomment(draft *runtimeconfig.Draft) error {
	draft.Guard(l.daemon)
	src, err := l.read(draft)
	plain := withoutComments(src)
	if err != nil || src == nil || bytes.Equal(plain, src) {
		return err
	}
	backup := l.path + ".orig"
	for i := 1; rootfs.Exists(draft, backup); i++ {
		backup = fmt.Sprintf("%s.orig.%d", l.path, i)
	}
	if err := draft.Write(backup, src, runtimeconfig.WriteOptions{Mode: 0o600}); err != nil {
		return err
	}
	return draft.Write(l.path, plain, runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart})
}

// unparsable is the note on a file that is not JSON at all.
func (l *launch) unparsable(fault *tree.Error) note {
	src, _ := l.read(l.node) // it has just been read
	return l.offeringUncomment(note{
		when: every, code: codeSyntax, severity: runtimeconfig.SeverityError,
		position: fault.Position(), message: fault.Cause, remedy: "Correct the file's JSON.",
	}, src)
}
