package nvidia

import "slices"

// family is a run of PCI device ids whose chips work with one module flavor only.
type family struct {
	first, last uint16
	name        string
	needs       Flavor
}

// families come from the PCI ID list and the open module's table of GPUs. Chips
// that take either flavor are left out, so an id that is not here needs nothing.
var families = []family{
	{0x102d, 0x102d, "Kepler", ProprietaryModule},
	{0x1180, 0x11fc, "Kepler", ProprietaryModule},
	{0x1340, 0x1436, "Maxwell", ProprietaryModule},
	{0x15f0, 0x15f9, "Pascal", ProprietaryModule},
	{0x1617, 0x1667, "Maxwell", ProprietaryModule},
	{0x174d, 0x17fd, "Maxwell", ProprietaryModule},
	{0x1b00, 0x1d56, "Pascal", ProprietaryModule},
	{0x1d81, 0x1df6, "Volta", ProprietaryModule},
	{0x2342, 0x2342, "Grace Hopper", OpenModule},
	{0x2348, 0x2348, "Grace Hopper", OpenModule},
	{0x2901, 0x2901, "Blackwell", OpenModule},
	{0x2941, 0x2941, "Blackwell", OpenModule},
	{0x2b85, 0x2e12, "Blackwell", OpenModule},
	{0x2f04, 0x2f58, "Blackwell", OpenModule},
	{0x3182, 0x3182, "Blackwell", OpenModule},
	{0x31c2, 0x31c2, "Blackwell", OpenModule},
}

func (g GPU) family() (family, bool) {
	for _, f := range families {
		if f.first <= g.ID && g.ID <= f.last {
			return f, true
		}
	}
	return family{}, false
}

// needsGRID reports whether g is a fraction of an L4, as EC2's G6f instances have.
func (g GPU) needsGRID() bool {
	return g.ID == 0x27b8 && slices.Contains([]uint16{0x1733, 0x1735, 0x1737}, g.SubsystemID)
}

// displayOnly reports whether g is the small card that drives a DGX Station's screen.
func (g GPU) displayOnly() bool { return g.Name == "DGX Display" || g.Name == "NVIDIA DGX Display" }
