package sink

import (
	"regexp"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// framework matches a target framework as a folder of an assembly, or as xUnit.net states it.
var framework = regexp.MustCompile(`(?i)[/\\](net(?:coreapp|standard)?\d[\w.-]*)[/\\]|(\.NET\w+),Version=(v[\d.]+)$`)

// SetAssembly sets Leg to a .NET assembly, and LegName to its framework.
func (f *File) SetAssembly(assembly string) {
	if assembly == f.Leg {
		return
	}
	f.Leg, f.LegName = assembly, ""
	if all := framework.FindAllStringSubmatch(assembly[max(len(assembly)-NameBytes, 0):], -1); all != nil {
		last := all[len(all)-1]
		f.LegName = strings.TrimSpace(strings.ToLower(last[1]) + last[2] + " " + last[3])
	}
}

// nameLegs puts the leg first in the path of each test that ran in several, so
// that they are not told apart by their order. Other tests keep their names.
func nameLegs(held []*heldCase) {
	const several = "\x00"
	legs := map[string]string{}
	for _, c := range held {
		if c.leg == "" {
			continue
		}
		name := nameOf(c.Assertion)
		if leg, seen := legs[name]; !seen {
			legs[name] = c.leg
		} else if leg != c.leg {
			legs[name] = several
		}
	}
	for _, c := range held {
		if c.leg != "" && legs[nameOf(c.Assertion)] == several {
			c.Path = append([]string{"[" + c.leg + "]"}, c.Path...)
		}
	}
}

// waitForLegs holds a case until it is known whether other legs have it too.
func (f *File) waitForLegs(r *Run, a *evidence.Assertion) error {
	if err := r.heldExcess.count(a.Path, f.LegName); err != nil {
		return err
	}
	r.held = append(r.held, &heldCase{a, f.try, f.LegName})
	return r.CheckCount(len(r.held))
}
