package host

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// addOwners lists the node's owners in a prediction, and names them in the settings that are
// theirs. It returns their conflicts. Only root reads the ledgers, so a failure is a finding.
func addOwners(node fs.FS, daemon runtimeconfig.Daemon, loaded *runtimeconfig.Effective) runtimeconfig.Findings {
	owners, findings, err := runtimeconfig.Owners(node, daemon)
	loaded.Owners = append([]runtimeconfig.Owner{}, owners...)
	if err != nil {
		f := runtimeconfig.Finding{
			Code: codeOwnersUnknown, Severity: runtimeconfig.SeverityWarning,
			Message: "the node's owners cannot be listed: " + err.Error(),
			Remedy:  "Run the newest release of this program, as root.",
		}
		if errors.Is(err, fs.ErrPermission) {
			f.Severity = runtimeconfig.SeverityInfo
		}
		if errors.Is(err, runtimeconfig.ErrUnseen) {
			f.Severity = runtimeconfig.SeverityInfo
			f.Remedy = "Mount the state folder, or name the one that the owners use (-state)."
		}
		return runtimeconfig.Findings{f}
	}
	for i, setting := range loaded.Settings {
		covers := func(owned runtimeconfig.OwnedSetting) bool {
			return owned.Holds && slices.Equal(owned.Key, setting.Key)
		}
		for _, owner := range owners {
			if slices.ContainsFunc(owner.Settings, covers) {
				loaded.Settings[i].Owners = append(loaded.Settings[i].Owners, owner.Name)
			}
		}
	}
	return findings
}
