package ingest

import "strings"

func (rep *report) read() error {
	format, read := "harness", readHarness
	if head := string(rep.text.peek(1 << 16)); !strings.Contains(head, `"asrunHarness"`) {
		format, read = "repro", readRepro
	}
	if err := rep.begin(format); err != nil {
		return err
	}
	return rep.readJSON(read)
}
