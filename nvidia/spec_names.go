package nvidia

import (
	"fmt"
	"slices"
	"strings"
)

// Naming is a way to name GPUs in a CDI spec.
type Naming string

// The namings, each with its name for a GPU and for a MIG device.
const (
	ByIndex     Naming = "index"      // "0" and "0:1"
	ByTypeIndex Naming = "type-index" // "gpu0" and "mig0:1"
	ByUUID      Naming = "uuid"       // "GPU-..." and "MIG-..."
)

var namings = []Naming{ByIndex, ByTypeIndex, ByUUID}

// allDevices names the device that is all the others together.
const allDevices = "all"

// names returns what the namings call a unit. One that is no GPU has a single name.
func (u unit) names(wanted []Naming) []string {
	if u.typeName == "" {
		return []string{u.name}
	}
	by := map[Naming]string{ByIndex: u.name, ByTypeIndex: u.typeName + u.name, ByUUID: u.uuid}
	var names []string
	for _, naming := range wanted {
		if name := by[naming]; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// selectUnits returns the units that have one of the wanted names, in any naming.
func selectUnits(units []unit, wanted []string) ([]unit, error) {
	if len(wanted) == 0 || slices.Contains(wanted, allDevices) {
		return units, nil
	}
	var selected []unit
	var plainNames []string
	matched := map[string]bool{}
	for _, u := range units {
		plainNames = append(plainNames, u.name)
		names := slices.DeleteFunc(u.names(namings), func(name string) bool { return !slices.Contains(wanted, name) })
		if len(names) > 0 {
			selected = append(selected, u)
		}
		for _, name := range names {
			matched[name] = true
		}
	}
	for _, name := range wanted {
		if !matched[name] {
			return nil, fmt.Errorf("there is no device %q: the node has %s", name, strings.Join(plainNames, ", "))
		}
	}
	return selected, nil
}
