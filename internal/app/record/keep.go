package record

import (
	"bytes"
	"cmp"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/redact"
)

// KeepSource redacts a fixture or a file of its code, gives it to the draft, and
// returns its entry for the header. A file without secrets is kept byte for byte.
func KeepSource(p *project.Project, d *evidence.Draft, name string, data []byte) evidence.File {
	kept, err := p.Redactor.KeepSource(data, reportLimit(p))
	if err != nil {
		kept = withhold(p, name, err)
	}
	return kept.AddTo(d, name)
}

// Attach redacts a file that a test or a tool wrote, and adds it to the draft's attachments.
func Attach(p *project.Project, d *evidence.Draft, name string, data []byte) {
	name, secrets := p.Redactor.Text(name)
	d.Run.Redactions += secrets
	kept, err := p.Redactor.KeepAttachment(bytes.NewReader(data), max(reportLimit(p), int64(len(data))))
	if err != nil {
		kept = withhold(p, name, err)
	}
	d.Run.Attachments = append(d.Run.Attachments, kept.AddTo(d, name))
}

// withhold warns of a file that could not be redacted, and returns its stand-in.
func withhold(p *project.Project, name string, why error) redact.Kept {
	p.Warnf("the content of %s was not kept: %v", name, p.Redactor.Hide(why))
	return redact.Withheld()
}

func reportLimit(p *project.Project) int64 {
	return cmp.Or(int64(p.Config.Limits.Report), ingest.DefaultReportBytes)
}
