package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// system is how one family of EKS images takes its containerd configuration.
type system struct {
	newestVersion int
	// adapt fits the settings to what the image's boot does with them.
	adapt func(*containerd.CRI) error
	// wrap turns the text of config.toml into user data.
	wrap func(config string, version int) (string, error)
}

var systems = map[string]system{
	"al2":    {newestVersion: 2, adapt: adaptToBootstrap, wrap: script},
	"al2023": {newestVersion: 3, adapt: adaptToNodeadm, wrap: nodeConfig},
}

// releases are those that the images have for each config version.
var releases = map[int]string{2: "1.7.35", 3: "2.2.7"}

func (s system) render(doc *runtimeconfig.Document) (string, runtimeconfig.Findings, error) {
	config, err := containerd.Decode(doc)
	if err != nil {
		return "", nil, err
	}
	version := min(max(config.Version, 2), s.newestVersion)
	doc, findings, err := containerd.Migrate(doc, version)
	if err != nil {
		return "", nil, err
	}
	doc, err = containerd.Update(doc, func(c *containerd.Config) error {
		findings = append(findings, useSystemdCgroups(&c.CRI)...)
		return s.adapt(&c.CRI)
	})
	if err != nil {
		return "", findings, err
	}
	daemon := containerd.Daemon{Release: releases[version]}
	src, more, err := daemon.Rewrite(doc.Bytes(), nvidia.Options{Default: "nvidia"}.Intent())
	findings = append(findings, more...)
	if err != nil {
		return "", findings, err
	}
	// Inside other text, the file needs a final newline and no byte-order mark.
	text := strings.TrimPrefix(string(src), "\ufeff")
	text, err = s.wrap(strings.TrimSuffix(text, "\n")+"\n", version)
	return text, findings, err
}

// useSystemdCgroups follows the kubelet of EKS, unless the files say otherwise.
func useSystemdCgroups(cri *containerd.CRI) (findings runtimeconfig.Findings) {
	for _, r := range baseRuntimes(cri) {
		r.Type = runcType
		on := true
		r.Options.SystemdCgroup = cmp.Or(r.Options.SystemdCgroup, &on)
		if !*r.Options.SystemdCgroup {
			findings = append(findings, runtimeconfig.Finding{
				Code: codeCgroupDriver, Severity: runtimeconfig.SeverityWarning,
				Message: "SystemdCgroup is false, and the kubelet of EKS uses systemd unless told otherwise",
				Remedy:  "Set it to true, or give the kubelet the cgroupfs driver.",
			})
		}
	}
	return findings
}

const (
	runcType = "io.containerd.runc.v2"

	// Warning. The userdata program was given SystemdCgroup = false, and the kubelet of EKS uses systemd.
	codeCgroupDriver runtimeconfig.Code = "userdata.cgroup-driver"
)

// baseRuntimes returns runc and the default runtime, from which the NVIDIA ones inherit.
func baseRuntimes(cri *containerd.CRI) []*containerd.Runtime {
	runtimes := slices.Compact([]*containerd.Runtime{cri.Runtime("runc"), cri.Runtimes[cri.DefaultRuntimeName]})
	return slices.DeleteFunc(runtimes, func(r *containerd.Runtime) bool {
		return r == nil || cmp.Or(r.Type, runcType) != runcType
	})
}

// placeholder is what bootstrap.sh replaces with the region's pause image.
const placeholder = "SANDBOX_IMAGE"

func adaptToBootstrap(cri *containerd.CRI) error {
	cri.SandboxImage = cmp.Or(cri.SandboxImage, placeholder)
	return nil
}

// AL2's sandbox-image.service runs as shell each line that mentions
// sandbox_image, with its spaces removed. A comment there would join the value.
var (
	commentedImage = regexp.MustCompile(`(?m)^([ \t]*)(sandbox_image *= *["'][^#\n]*["'])[ \t]*(#.*)$`)
	harmlessLine   = regexp.MustCompile(`^\s*(#.*|sandbox_image *= *["'][\w./:@-]*["'])\s*$`)
)

func script(config string, _ int) (string, error) {
	config = commentedImage.ReplaceAllString(config, "$1$3\n$1$2")
	for line := range strings.Lines(config) {
		if strings.Contains(line, "sandbox_image") && !harmlessLine.MatchString(line) {
			return "", errors.New(`AL2 runs each line that mentions sandbox_image as shell: ` +
				`write it on a line of its own, as sandbox_image = "IMAGE"`)
		}
	}
	// The here-document ends at a word that the file does not hold.
	end := "EOF"
	for n := 1; strings.Contains(config, end); n++ {
		end = fmt.Sprint("EOF_", n)
	}
	return fmt.Sprintf(`#!/bin/bash
set -o errexit
# Run this before /etc/eks/bootstrap.sh, which installs the file and restarts containerd.
cat > /etc/eks/containerd/containerd-config.toml <<'%s'
%s%[1]s
`, end, config), nil
}

func adaptToNodeadm(cri *containerd.CRI) error {
	if cri.SandboxImage == placeholder {
		cri.SandboxImage = "" // nodeadm names its own, and replaces nothing
	}
	if len(cri.Registry.Mirrors) > 0 {
		return errors.New("nodeadm sets registry.config_path, " +
			"and with registry.mirrors beside it containerd serves no CRI: use hosts.toml files")
	}
	// nodeadm gives its limits only to the one runtime that it declares.
	for _, r := range baseRuntimes(cri) {
		r.BaseRuntimeSpec = cmp.Or(r.BaseRuntimeSpec, "/etc/containerd/base-runtime-spec.json")
	}
	return nil
}

var (
	binDirs      = regexp.MustCompile(`(?m)^[^#\n]*\bbin_dirs\b`)
	usualBinDirs = regexp.MustCompile(`\bbin_dirs\s*=\s*\[\s*["']/opt/cni/bin["'],?\s*\]`)
)

func nodeConfig(config string, version int) (string, error) {
	if version == 2 && strings.Contains(config, "io.containerd.cri.v1.") {
		return "", errors.New(`nodeadm takes any text with "io.containerd.cri.v1." in it, ` +
			`even in a comment, for version 3: remove that, or migrate the base`)
	}
	if version == 3 && binDirs.MatchString(config) && !usualBinDirs.MatchString(config) {
		return "", errors.New("nodeadm sets cni.bin_dir, " +
			"and with other bin_dirs beside it containerd serves no CRI: use bin_dir")
	}
	const header = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
	doc, err := runtimeconfig.Parse("NodeConfig", []byte(header), runtimeconfig.YAML)
	if err != nil {
		return "", err
	}
	if doc, err = doc.Set(runtimeconfig.Path{"spec", "containerd", "config"}, config); err != nil {
		return "", err
	}
	return string(doc.Bytes()), nil
}
