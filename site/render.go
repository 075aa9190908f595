package site

import "github.com/asrun-dev/asrun/evidence/archive"

// Render draws every page of an archive.
func Render(_ *archive.Archive, emit func(path string, data []byte) error) error {
	return emit("index.html", []byte("<!doctype html><title>asrun</title>\n"))
}
