// Package chart draws the small charts of the pages: a run's counts, and the
// results and durations of a series.
package chart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// Charts are drawn in whole units. Floating point would be fused differently
// on different processors, and pages must be the same on all.
const (
	chartHeight = 40
	// slot is the width that each run has in a trend.
	slot = 10
	// fewestSlots keeps the bars of a young series narrow.
	fewestSlots = 12
)

type shapes map[view.Tone]string

func (s shapes) rect(tone view.Tone, x, y, width, height int) {
	if width > 0 && height > 0 {
		s[tone] += fmt.Sprintf("M%d %dh%dv%dh-%dz", x, y, width, height, width)
	}
}

func (s shapes) list() []view.Shape {
	var list []view.Shape
	for _, tone := range []view.Tone{view.Pass, view.Skip, view.Warn, view.Fail} {
		if s[tone] != "" {
			list = append(list, view.Shape{Class: string(tone), D: s[tone]})
		}
	}
	return list
}

// portions divides length among the counts. One failure in a million still shows.
func portions(c evidence.Counts, length, least int) (failed, skipped, passed int) {
	portion := func(n, least int) int {
		if n == 0 {
			return 0
		}
		return max(int(float64(n)/float64(c.Total)*float64(length)), least)
	}
	failed = min(portion(c.Failed, least), length)
	skipped = min(portion(c.Skipped, least/2), length-failed)
	if c.Passed == 0 && c.Skipped > 0 {
		skipped = length - failed
	}
	return failed, skipped, length - failed - skipped
}

// CountsBar draws the shares of failed, passed and skipped assertions.
func CountsBar(c evidence.Counts, label string) view.Chart {
	const width = 1000
	if c.Total == 0 {
		return view.Chart{}
	}
	s := shapes{}
	failed, skipped, passed := portions(c, width, 8)
	s.rect(view.Fail, 0, 0, failed, chartHeight)
	s.rect(view.Pass, failed, 0, passed, chartHeight)
	s.rect(view.Skip, failed+passed, 0, skipped, chartHeight)
	return view.Chart{Label: label, Width: width, Shapes: s.list()}
}

func axis(width int) view.Shape {
	return view.Shape{Class: "axis", D: fmt.Sprintf("M0 %dH%d", chartHeight, width)}
}

// ResultsTrend draws a bar for each run, withheld ones too, oldest first.
// Failures hang from the top, and a run without a sound result is a short bar,
// so that colour is not all that tells them apart.
func ResultsTrend(runs []evidence.Summary, label string) view.Chart {
	s, width := shapes{}, slot*max(len(runs), fewestSlots)
	for i, r := range runs {
		x := width - slot*(len(runs)-i) + 1
		if r.Verdict == evidence.VerdictError || r.Verdict == evidence.VerdictUnverified {
			s.rect(view.Warn, x, chartHeight/2, slot-2, chartHeight/2)
			continue
		}
		failed, skipped, passed := portions(r.Counts, chartHeight, 10)
		gap := min(failed, passed, 2)
		s.rect(view.Fail, x, 0, slot-2, failed)
		s.rect(view.Skip, x, failed, slot-2, skipped)
		s.rect(view.Pass, x, failed+skipped+gap, slot-2, passed-gap)
	}
	return view.Chart{Title: "Results", Label: label, Width: width, Shapes: append([]view.Shape{axis(width)}, s.list()...)}
}

// DurationTrend draws durations from zero, oldest first. A negative one was not recorded.
func DurationTrend(ms []float64) view.Chart {
	width := slot * max(len(ms), fewestSlots)
	c := view.Chart{Title: "Duration", Label: "No duration was recorded", Width: width, Shapes: []view.Shape{axis(width)}}
	known := slices.DeleteFunc(slices.Clone(ms), func(ms float64) bool { return ms < 0 })
	if len(known) == 0 {
		return c
	}
	longest := slices.Max(known)
	var points []string
	for i, d := range ms {
		if d >= 0 {
			y := chartHeight - int(d/max(longest, 0.001)*(chartHeight-3))
			points = append(points, fmt.Sprintf("%d %d", width-slot*(len(ms)-i)+slot/2, y))
		}
	}
	c.Label = fmt.Sprintf("Latest %s, shortest %s, longest %s", words.Duration(known[len(known)-1]), words.Duration(slices.Min(known)), words.Duration(longest))
	c.Shapes = append(c.Shapes, view.Shape{Class: "line", D: "M" + strings.Join(points, " ")}, view.Shape{Class: "dots", D: "M" + points[len(points)-1] + "h0"})
	return c
}
