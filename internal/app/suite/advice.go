package suite

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/words"
)

// advice words how to give one of the suite's settings a value: by a key under
// a declared suite, and by a flag otherwise.
func (s *Suite) advice(key, value string) string {
	isLimit := slices.Contains([]string{"timeout", "memory", "processes"}, key)
	switch {
	case isLimit && s.Foreign:
		return fmt.Sprintf("run it with `asrun exec`, and `limits: {exec: {%s: %s}}` in an %s that you have read", key, value, config.File)
	case isLimit && s.Declared:
		key, value = "limits", fmt.Sprintf("{%s: %s}", key, value)
	case isLimit:
		return fmt.Sprintf("set `limits: {exec: {%s: %s}}` in %s", key, value, config.File)
	case !s.Declared:
		return "add `" + s.flag(key, value) + "`"
	case key == "env" || key == "read" || key == "write":
		if strings.HasPrefix(value, "@") || words.Shell(value) != value {
			value = strconv.Quote(value)
		}
		value = "[" + value + "]"
	}
	return fmt.Sprintf("add `%s: %s` under suites.%s in %s", key, value, s.Name, config.File)
}

func (s *Suite) flag(key, value string) string {
	switch {
	case key == "network":
		return "--network"
	case key == "report" && value == config.ReportExitCode:
		return "--exit-code"
	case (key == "read" || key == "write") && !filepath.IsAbs(value):
		value, _ = filepath.Rel(s.Dir, value) // both start at the project's folder
	}
	return "--" + key + " " + words.Shell(value)
}

// saidBy returns what the failed tests of some runs said, or nothing unless that is all that went wrong.
func saidBy(runs []Recorded) (texts []string) {
	for _, run := range runs {
		if len(run.Problems) > 0 || run.ExitCodeOnly {
			return nil
		}
		for _, a := range run.Failures {
			if a.Error == "" {
				return nil
			}
			texts = append(texts, a.Error)
			for _, stream := range []*string{a.Stdout, a.Stderr} {
				if stream != nil {
					texts = append(texts, *stream)
				}
			}
		}
	}
	return texts
}
