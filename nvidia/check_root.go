package nvidia

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// checkDriverRoot compares the driver root that a config.toml states with the real one.
func (c *checker) checkDriverRoot(config *toolkitConfig) runtimeconfig.Findings {
	root, stated := c.Driver.Root, config.driverRoot()
	if root == "" || config.fault != nil {
		return nil
	}
	if resolve(c.node, stated) == resolve(c.node, root) {
		return c.checkLdconfig(config)
	}
	// A folder that holds the loaded driver's library works, and is wrong only if the GPU Operator chose another.
	_, version := findLibrary(chroot(c.node, stated))
	works := version != "" && version == c.Driver.Version
	operatorChose := rootfs.Exists(c.node, driverReady)
	if works && !operatorChose {
		return nil
	}
	settings := fmt.Sprintf("root = %q", root)
	if ldconfig := config.withDriverRoot(c.node, root).CLI.Ldconfig; ldconfig != config.CLI.Ldconfig {
		settings += fmt.Sprintf(" and ldconfig = %q", ldconfig)
	}
	message := fmt.Sprintf("the toolkit looks for the driver under %s, but the driver root is %s (a %s driver)",
		stated, root, c.Driver.Source)
	f := problem(codeWrongRoot, config.at(cliTable, "root"), message, "Set "+settings+" under ["+cliTable+"].")
	if works {
		f.Severity = runtimeconfig.SeverityWarning
		f.Message += ": that works only while both have driver " + version
	}
	if operatorChose {
		choice := readFields(c.node, driverReady, "=")["NVIDIA_DRIVER_ROOT"]
		f.Related = []runtimeconfig.Position{{File: driverReady, Line: choice.at.Line}}
	}
	if c.Driver.Library != "" && !c.isSnap {
		f.Fix = moveDriverRoot(config.file, root)
	}
	return runtimeconfig.Findings{f}
}

// checkLdconfig reports an ldconfig that was left behind when the driver root moved. Only the legacy hook runs it.
func (c *checker) checkLdconfig(config *toolkitConfig) runtimeconfig.Findings {
	stated := config.CLI.Ldconfig
	_, exists := findLdconfig(c.node, stated)
	if exists || !strings.HasPrefix(stated, "@") || !c.hookMayRead(config) {
		return nil
	}
	right := config.withDriverRoot(c.node, c.Driver.Root).CLI.Ldconfig
	isLeftBehind := isUnder(stated[1:], containerRoot) && c.Driver.Root != containerRoot
	if right == stated && !isLeftBehind {
		return nil // the tree shows no ldconfig at all
	}
	message := fmt.Sprintf("the legacy hook runs ldconfig as %s, which does not exist; the driver root is %s",
		stated[1:], c.Driver.Root)
	f := problem(codeWrongRoot, config.at(cliTable, "ldconfig"), message,
		`Set ldconfig to "@" and the host's path of one.`)
	if right != stated {
		f.Remedy = fmt.Sprintf("Set ldconfig = %q.", right)
		f.Fix = moveDriverRoot(config.file, c.Driver.Root)
	}
	if !c.hookReads(config) {
		f.Severity = runtimeconfig.SeverityWarning
	}
	return runtimeconfig.Findings{f}
}

// moveDriverRoot returns the fix that sets the driver root in a config.toml, and ldconfig with it.
func moveDriverRoot(file, root string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if err := argument.NotNil("draft", draft); err != nil {
			return err
		}
		config := &toolkitConfig{file: file}
		if err := config.load(draft); err != nil {
			return err
		}
		doc, err := Update(config.doc, func(c *Config) error {
			*c = config.withDriverRoot(draft, root)
			return nil
		})
		if err != nil {
			return err
		}
		return draft.Write(file, doc.Bytes(), runtimeconfig.WriteOptions{})
	}
}

// withDriverRoot is [Config.SetDriverRoot] with an ldconfig that the node has, where it can be.
func (c *toolkitConfig) withDriverRoot(node fs.FS, root string) Config {
	moved := c.Config
	if resolve(node, c.driverRoot()) != resolve(node, root) {
		moved.SetDriverRoot(root)
	}
	if !strings.HasPrefix(cmp.Or(moved.CLI.Ldconfig, defaultLdconfig), "@") {
		return moved
	}
	usual := "@" + path.Join(root, defaultLdconfig[1:])
	for _, ldconfig := range []string{moved.CLI.Ldconfig, usual} {
		if found, exists := findLdconfig(node, ldconfig); exists {
			if c.CLI.Ldconfig != "" || root != "/" {
				moved.CLI.Ldconfig = found
			}
			return moved
		}
	}
	if c.driverRoot() == "/" {
		moved.CLI.Ldconfig = c.CLI.Ldconfig // the host's serves any root
	}
	return moved
}

// findLdconfig adds or drops ".real" to fit the node, as the toolkit does.
func findLdconfig(node fs.FS, ldconfig string) (found string, exists bool) {
	program := strings.TrimSuffix(strings.TrimPrefix(ldconfig, "@"), ".real")
	for _, name := range []string{program + ".real", program} {
		if program != "" && rootfs.Exists(node, name) {
			return "@" + name, true
		}
	}
	return "", false
}
