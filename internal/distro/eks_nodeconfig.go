package distro

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/textproto"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const nodeConfigEnvelope = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n" +
	"spec:\n  containerd:\n    config: |\n      "

// userData is where cloud-init keeps a copy of the instance's user data.
const userData = "/var/lib/cloud/instance/user-data.txt"

// parseNodeConfig returns the containerd settings in a NodeConfig. In a block of
// YAML, their positions are those in the file.
func parseNodeConfig(name string, content []byte) (*document.Document, error) {
	outer, err := document.ParseLenient(name, content, tree.JSON)
	if err != nil {
		outer, err = document.ParseLenient(name, content, tree.YAML)
	}
	if err != nil {
		return nil, err
	}
	if outer.Root().Get("kind").Str() != "NodeConfig" {
		return nil, tree.Position{File: name, Line: 1}.Errorf("its kind is not NodeConfig")
	}
	config := outer.Root().Get("spec", "containerd", "config")
	line := max(config.Position().Line, 1)
	if !strings.Contains(lineAt(string(content), line), ": |") {
		line--
	}
	return document.ParseLenient(name, []byte(strings.Repeat("\n", line)+config.Str()), tree.TOML)
}

// readNodeConfigs returns the containerd settings of a folder's files, in nodeadm's order.
func readNodeConfigs(fsys fs.FS, folder string) (docs []*document.Document, err error) {
	entries, err := rootfs.ReadDir(fsys, folder)
	if err != nil && !rootfs.IsMissing(err) {
		return nil, err
	}
	for _, entry := range entries {
		format := document.FormatOf(entry.Name())
		if entry.IsDir() || (format != tree.YAML && format != tree.JSON) {
			continue
		}
		name := path.Join(folder, entry.Name())
		content, err := rootfs.ReadFile(fsys, name)
		if err != nil {
			return nil, err
		}
		parts, err := nodeConfigsIn(name, content)
		if err != nil {
			return nil, err
		}
		docs = append(docs, parts...)
	}
	return docs, nil
}

// nodeConfigsIn reads one NodeConfig, or all those among the parts of a MIME message.
func nodeConfigsIn(name string, content []byte) (docs []*document.Document, err error) {
	body := bufio.NewReader(bytes.NewReader(content))
	header, _ := textproto.NewReader(body).ReadMIMEHeader()
	_, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if parameters["boundary"] == "" {
		doc, err := parseNodeConfig(name, content)
		return []*document.Document{doc}, err
	}
	for parts := multipart.NewReader(body, parameters["boundary"]); ; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return docs, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if !strings.HasPrefix(part.Header.Get("Content-Type"), "application/node.eks.aws") {
			continue
		}
		text, err := io.ReadAll(part)
		doc, parseErr := parseNodeConfig(name, text)
		if err := cmp.Or(err, parseErr); err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
}

// readNodeConfig returns the merged settings in a file, and whether it has a NodeConfig that could be read.
func readNodeConfig(fsys fs.FS, name string) (*tree.Node, bool) {
	content, err := rootfs.ReadFile(fsys, name)
	if err != nil {
		return nil, false
	}
	docs, err := nodeConfigsIn(name, content)
	if err != nil || len(docs) == 0 {
		return nil, false
	}
	return merged(nil, docs), true
}

// merged returns the documents' settings laid over others.
func merged(under *tree.Node, docs []*document.Document) *tree.Node {
	roots := []*tree.Node{cmp.Or(under, tree.NewTable())}
	for _, doc := range docs {
		roots = append(roots, doc.Root())
	}
	return tree.DeepMerge(roots...)
}
