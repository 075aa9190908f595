package wire

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"io/fs"
)

// A fileHead is a [File] without its data. The data of all files follows their heads as
// it is, since gob would copy it twice on each side.
type fileHead struct {
	Path string
	Mode fs.FileMode
	Size int
}

// SendSetup writes setup and its files.
func SendSetup(w io.Writer, setup Setup, files []File) error {
	setup.Version = Version
	heads := make([]fileHead, len(files))
	for i, f := range files {
		heads[i] = fileHead{f.Path, f.Mode, len(f.Data)}
	}
	out := bufio.NewWriterSize(w, 64<<10)
	enc := gob.NewEncoder(out)
	if err := enc.Encode(setup); err != nil {
		return err
	}
	if err := enc.Encode(heads); err != nil {
		return err
	}
	for _, f := range files {
		_, _ = out.Write(f.Data) // Flush gives the error
	}
	return out.Flush()
}

// ReceiveSetup reads what SendSetup wrote, and leaves the rest in r.
func ReceiveSetup(r *bufio.Reader) (setup Setup, _ []File, _ error) {
	dec := gob.NewDecoder(r)
	if err := dec.Decode(&setup); err != nil {
		return setup, nil, err
	}
	if setup.Version != Version {
		return setup, nil, fmt.Errorf("asrun speaks protocol %d but its Linux build speaks %d: install the same version of both", setup.Version, Version)
	}
	var heads []fileHead
	if err := dec.Decode(&heads); err != nil {
		return setup, nil, err
	}
	total := 0
	for _, h := range heads {
		total += h.Size
	}
	data, files := make([]byte, total), make([]File, len(heads))
	if _, err := io.ReadFull(r, data); err != nil {
		return setup, nil, err
	}
	for i, h := range heads {
		files[i], data = File{h.Path, h.Mode, data[:h.Size:h.Size]}, data[h.Size:]
	}
	return setup, files, nil
}
