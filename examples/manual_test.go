package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func TestTheREADMEsTranscript(t *testing.T) {
	replay(t, manualPage(t, "README.md"), testnode.Path(t, "."))
}

func TestFirstSteps(t *testing.T) {
	page, dir := manualPage(t, "docs/first-steps.md"), t.TempDir()
	source := filepath.Join(dir, "main.go")
	require.NoError(t, os.WriteFile(source, []byte(codeBlocks(t, page, "go")), 0o644))
	out, err := exec.Command("go", "build", "-o", filepath.Join(dir, "agent"), source).CombinedOutput()
	require.NoError(t, err, "%s", out)
	replay(t, page, dir)
}

func manualPage(t *testing.T, name string) string {
	if runtime.GOOS != "linux" {
		t.Skip("the manual's commands need Linux")
	}
	text, err := os.ReadFile(testnode.Path(t, name))
	require.NoError(t, err)
	return string(text)
}

// codeBlocks joins a page's blocks in one language.
func codeBlocks(t *testing.T, page, language string) (joined string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		joined += block[1]
	}
	require.NotEmpty(t, joined)
	return joined
}

// replay runs the commands of a page's console blocks in dir, and requires the output that follows each.
func replay(t *testing.T, page, dir string) {
	dependOnSource()
	shown, got := codeBlocks(t, page, "console"), ""
	for line := range strings.Lines(shown) {
		if script, isCommand := strings.CutPrefix(line, "$ "); isCommand {
			command := exec.Command("sh", "-c", script)
			command.Dir, command.Env = dir, append(os.Environ(), "PATH="+programs+":"+os.Getenv("PATH"))
			// A failure shows in the output, and doctor's exit status for a finding is none.
			out, _ := command.CombinedOutput()
			got += line + string(out)
		}
	}
	require.Equal(t, shown, got)
}
