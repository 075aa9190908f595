package evidence

import "fmt"

// The paths of an archive's files, from the top of a site or an export.
const (
	ManifestPath       = "evidence/manifest.json"
	ManifestBundlePath = "evidence/manifest.sigstore.json"
	CheckpointPath     = "evidence/log/checkpoint"
	TimestampPath      = "evidence/log/checkpoint.tsr"
	// NotesDir holds the notes' sources, images and resolved runs.
	NotesDir = "evidence/notes/"
)

// EntriesPerPage is the number of entries in each page of the log but the last.
const EntriesPerPage = 256

// EntryPath returns the path of the page that holds the entry at index.
func EntryPath(index int64) string {
	return fmt.Sprintf("evidence/log/entries-%06d.jsonl", index/EntriesPerPage)
}

// RunPath returns the path of a run's header.
func RunPath(id string) string { return "evidence/runs/" + id + "/run.json" }

// BundlePath returns the path of a run's signature.
func BundlePath(id string) string { return "evidence/runs/" + id + "/run.sigstore.json" }
