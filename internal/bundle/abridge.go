package bundle

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/installed"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func isProgram(content []byte) bool { return bytes.HasPrefix(content, []byte("\x7fELF")) }

const fabricManagerMark = "Fabric Manager version is"

var driverVersion = regexp.MustCompile(`[3-9]\d\d\.\d{2,3}(\.\d\d)?`)

// standIn returns all that is ever read in a program: which release it is.
func standIn(program fs.File, content []byte) []byte {
	text := installed.StandIn(program)
	if bytes.Contains(content, []byte(fabricManagerMark)) {
		versions := slices.Compact(slices.Sorted(slices.Values(driverVersion.FindAllString(string(content), -1))))
		text += "# " + fabricManagerMark + " among " + strings.Join(versions, " ") + "\n"
	}
	return []byte(text)
}

// abridge returns a file without its secrets, and without what says more of a node than a diagnosis needs.
func abridge(name string, content []byte, stateFolder string) []byte {
	switch {
	case isPackageDatabase(name[1:]):
		return abridgePackages(string(content))
	case name == "/etc/passwd":
		return passwordAndPerson.ReplaceAll(content, []byte("${1}x${2}:"))
	case name == "/etc/environment":
		content = abridgeEnvironment(content)
	case inProcess.MatchString(name[1:]) && slices.Contains([]string{"cmdline", "environ"}, path.Base(name)):
		words := secret.Redact(nil, tree.NewStrings(strings.Split(string(content), "\x00")))
		return []byte(plainMasks(strings.Join(words.Strings(), "\x00")))
	case strings.HasPrefix(name, "/"+stateFolder+"/"):
		content = []byte(plainMasks(string(ledger.Mask(content, mask))))
	}
	return mask(name, content)
}

// passwordAndPerson matches a user's name, password, numbers and full name.
var passwordAndPerson = regexp.MustCompile(`(?m)^([^:\n]*:)[^:\n]*(:\d*:\d*:)[^:\n]*:`)

var (
	variable       = regexp.MustCompile(`(?m)^([ \t#]*(?:export[ \t]+)?(\w+)=)[^\r\n]+`)
	variableOfOurs = regexp.MustCompile(`^(PATH|HOME)$|^(XDG|CONTAINER|REGISTRIES|STORAGE|DOCKER|CRIO|KUBE|NV|K3S|RKE2)|(OPTS|OPTIONS|ARGS)$`)
)

// abridgeEnvironment masks the variables that are for other programs, whose secrets may have any name.
func abridgeEnvironment(content []byte) []byte {
	return variable.ReplaceAllFunc(content, func(line []byte) []byte {
		parts := variable.FindSubmatch(line)
		if variableOfOurs.Match(parts[2]) {
			return line
		}
		return slices.Concat(parts[1], []byte(plainMask))
	})
}

func isPackageDatabase(name string) bool {
	return name == "var/lib/dpkg/status" || name == "lib/apk/db/installed"
}

var (
	packageField  = regexp.MustCompile(`(?m)^(Package|Status|Version|P|V):.*`)
	packageOfOurs = regexp.MustCompile(`(?m)^(Package|P):.*(container|docker|moby|cri-o|podman|runc|crun|kube|nvidia|neuron|systemd)`)
)

func abridgePackages(database string) (kept []byte) {
	for stanza := range strings.SplitSeq(database, "\n\n") {
		if packageOfOurs.MatchString(stanza) {
			kept = append(kept, strings.Join(packageField.FindAllString(stanza, -1), "\n")+"\n\n"...)
		}
	}
	return kept
}

var privateKey = regexp.MustCompile(`(?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----)(.*?)(-----END |\z)`)

// keyText matches the lines of a key, and not the escaped line breaks between them in a string.
var keyText = regexp.MustCompile(`(\\[nr])|[A-Za-z0-9+/=]+`)

// mask hides a file's secrets, and keeps it as valid as it was.
func mask(name string, content []byte) []byte {
	content = privateKey.ReplaceAllFunc(content, func(block []byte) []byte {
		parts := privateKey.FindSubmatch(block)
		return slices.Concat(parts[1], keyText.ReplaceAll(parts[2], []byte("${1}x")), parts[3])
	})
	if path.Ext(name) == ".key" && !privateKey.Match(content) && len(content) > 0 {
		return []byte(plainMask + "\n") // perhaps a key in binary form
	}
	plain, masked := secret.File(name, content)
	if !strings.Contains(masked, secret.Mask) {
		return content
	}
	masked = plainMasks(closeLines(plain, masked))
	if mark := "\uFEFF"; bytes.HasPrefix(content, []byte(mark)) && !strings.HasPrefix(masked, mark) {
		masked = mark + masked
	}
	return []byte(masked)
}

// plainMask is as long as [secret.Mask], and is valid in a URL and harmless in a script.
const plainMask = "_redacted_"

func plainMasks(text string) string { return strings.ReplaceAll(text, secret.Mask, plainMask) }

// closeLines gives back the quotes and backslashes that went with a secret at the end of a line.
func closeLines(plain, masked string) string {
	old, lines := strings.Split(plain, "\n"), strings.Split(masked, "\n")
	for i := range min(len(old), len(lines)) {
		line, whole := strings.TrimRight(lines[i], "\r"), strings.TrimRight(old[i], "\r")
		if !strings.HasSuffix(line, secret.Mask) || line == whole {
			continue
		}
		for _, quote := range []string{"'", `"`} {
			if strings.Count(line, quote)%2 == 1 && strings.Count(whole, quote)%2 == 0 {
				line += quote
			}
		}
		if strings.HasSuffix(whole, `\`) {
			line += ` \`
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}
