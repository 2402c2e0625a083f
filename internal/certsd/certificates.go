package certsd

import (
	"bytes"
	"crypto/x509"
	"iter"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Certificates returns the files of a folder by their extensions: NAME.crt is an authority, and NAME.cert
// a client's certificate, whose key is in NAME.key if there is one.
func (r Reader) Certificates(folder string) (found runtimeconfig.TLS, err error) {
	entries, err := rootfs.ReadDir(r.Node, folder)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch {
		case entry.IsDir():
		case path.Ext(name) == ".crt":
			found.CAFiles = append(found.CAFiles, name)
		case path.Ext(name) == ".cert":
			client := runtimeconfig.ClientCertificate{CertFile: name, KeyFile: name}
			if key := strings.TrimSuffix(name, ".cert") + ".key"; rootfs.Exists(r.Node, key) {
				client.KeyFile = key
			}
			found.Clients = append(found.Clients, client)
		}
	}
	if rootfs.IsMissing(err) {
		return found, nil
	}
	return found, err
}

// RemedyUnpaired is for a file of [Unpaired].
const RemedyUnpaired = "Add that. If this is an authority's certificate, end its name in .crt."

// Unpaired yields each NAME.cert of a folder that has no NAME.key, and the reverse, with the name that is missing.
func Unpaired(l *engine.Launch, folder string) iter.Seq2[string, string] {
	partners := map[string]string{".cert": ".key", ".key": ".cert"}
	return func(yield func(string, string) bool) {
		entries, _ := rootfs.ReadDir(l.Node, folder)
		for _, entry := range entries {
			extension := path.Ext(entry.Name())
			partner := strings.TrimSuffix(entry.Name(), extension) + partners[extension]
			isUnpaired := partners[extension] != "" && l.Lacks(path.Join(folder, partner))
			if isUnpaired && !yield(path.Join(folder, entry.Name()), partner) {
				return
			}
		}
	}
}

// Content is what a file has to hold.
type Content string

// The contents.
const (
	// Anything is for a daemon that reads a file of authorities and does not mind finding none.
	Anything    Content = ""
	Certificate Content = "PEM certificate"
	Key         Content = "PEM private key"
)

func (c Content) isIn(text []byte) bool {
	switch c {
	case Certificate:
		return x509.NewCertPool().AppendCertsFromPEM(text)
	case Key:
		// A key is never decoded, so one that does not fit its certificate goes unnoticed.
		return bytes.Contains(text, []byte("PRIVATE KEY-----"))
	}
	return true
}

// CheckTLS returns an error for each file that the daemon cannot load, at the place that names the file.
func (r Reader) CheckTLS(t runtimeconfig.TLS, inCAFiles Content, at func(file string) tree.Position) []engine.Finding {
	var findings []engine.Finding
	check := func(name string, want Content) {
		cause := r.faultIn(name, want)
		if cause == "" {
			return
		}
		f := engine.Problem(r.Codes.BadCertificate, at(name),
			"%s %s, so the registry's pulls fail before %s tries any host", name, cause, r.Title)
		findings = append(findings, f.Do("Put the file there as PEM text, or do without it. "+
			"An authority's file ends in .crt, and a client's in .cert and .key."))
	}
	for _, name := range t.CAFiles {
		check(name, inCAFiles)
	}
	for _, client := range t.Clients {
		check(client.CertFile, Certificate)
		check(client.KeyFile, Key)
	}
	return findings
}

// InFile is the position of a certificate that no setting names.
func InFile(name string) tree.Position { return tree.Position{File: name} }

func (r Reader) faultIn(name string, want Content) string {
	text, err := rootfs.ReadFile(r.Node, name)
	switch {
	case rootfs.IsBeyondCaller(err):
		return ""
	case rootfs.IsMissing(err):
		return "is missing"
	case err != nil:
		return "is not a file that can be read"
	case !want.isIn(text):
		return "holds no " + string(want)
	}
	return ""
}
