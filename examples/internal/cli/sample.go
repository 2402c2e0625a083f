package cli

import (
	"bytes"
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/tools/txtar"
)

//go:embed sample.txtar
var sample []byte

func writeSample(dir string) error {
	for _, file := range txtar.Parse(sample).Files {
		name := filepath.Join(dir, file.Name)
		mode := fs.FileMode(0o644)
		if bytes.HasPrefix(file.Data, []byte("#!")) {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, file.Data, mode); err != nil {
			return err
		}
	}
	return nil
}
