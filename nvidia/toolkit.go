package nvidia

import (
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Where the toolkit is installed.
const (
	operatorDir = "/usr/local/nvidia/toolkit"
	packageDir  = "/usr/bin"
	programPath = "/usr/local/bin:/usr/bin:/usr/local/sbin:/usr/sbin:/bin:/sbin:/opt/bin"
	toolkitPath = operatorDir + ":" + programPath
)

// The toolkit's runtimes.
const (
	autoProgram   = "nvidia-container-runtime"
	cdiProgram    = autoProgram + ".cdi"
	legacyProgram = autoProgram + ".legacy"
)

// The programs that run the toolkit's hooks. The first arrived in v1.16.
const (
	hookProgram = "nvidia-cdi-hook"
	ctkProgram  = "nvidia-ctk"
)

// prestartProgram serves "docker run --gpus" and CRI-O's OCI hooks with no runtime.
const prestartProgram = autoProgram + "-hook"

func isRuntimeProgram(binary string) bool {
	return slices.Contains([]string{autoProgram, cdiProgram, legacyProgram}, path.Base(binary))
}

// toolkitConfig is the part of the toolkit's config.toml that says where it looks.
type toolkitConfig struct {
	CLI struct {
		Root string `json:"root,omitzero"`
	} `json:"nvidia-container-cli,omitzero"`
	Runtime struct {
		Mode  string `json:"mode,omitzero"`
		Modes struct {
			CDI struct {
				SpecDirs []string `json:"spec-dirs,omitzero"`
			} `json:"cdi,omitzero"`
		} `json:"modes,omitzero"`
	} `json:"nvidia-container-runtime,omitzero"`
}

var rootKey = runtimeconfig.Path{"nvidia-container-cli", "root"}

// toolkitConfigPath returns the file that a runtime reads. The GPU Operator's
// wrappers keep their own beside them.
func toolkitConfigPath(node fs.FS, binary string) string {
	const name = "nvidia-container-runtime/config.toml"
	dir := path.Dir(resolve(node, binary))
	if own := path.Join(dir, ".config", name); dir != "/" && rootfs.Exists(node, own) {
		return own
	}
	return "/etc/" + name
}

func readToolkitConfig(node fs.FS, file string) (*runtimeconfig.Document, toolkitConfig, error) {
	var config toolkitConfig
	src, err := rootfs.ReadFile(node, file)
	if err != nil {
		return nil, config, err
	}
	doc, err := runtimeconfig.Parse(file, src, runtimeconfig.TOML)
	if err != nil {
		return nil, config, err
	}
	err = model.Decode((*document.Document)(doc).Root(), &config)
	return doc, config, err
}

func setDriverRoot(file, root string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if err := argument.NotNil("draft", draft); err != nil {
			return err
		}
		doc, _, err := readToolkitConfig(draft, file)
		if err != nil {
			return err
		}
		if doc, err = doc.Set(rootKey, root); err != nil {
			return err
		}
		return draft.Write(file, doc.Bytes(), runtimeconfig.WriteOptions{})
	}
}
