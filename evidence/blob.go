package evidence

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// A Blob names content by the SHA-256 and length of its plain bytes.
type Blob struct {
	Digest string `json:"sha256"`
	Size   int64  `json:"size"`
}

// A File is a blob with a name. The name is text, and never a place to write
// to without checking.
type File struct {
	Name string `json:"name"`
	Blob
	// Redacted is the number of secrets that were replaced in the content.
	Redacted int `json:"redacted,omitzero"`
}

// ErrDigest reports content that is not what its digest or length says.
var ErrDigest = errors.New("content does not match its digest")

// Digest returns the SHA-256 of data in lower-case hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// BlobOf returns the name of data.
func BlobOf(data []byte) Blob { return Blob{Digest(data), int64(len(data))} }

// IsDigest reports whether s has the form of a digest, a run id or a fingerprint.
func IsDigest(s string) bool { return len(s) == 2*sha256.Size && isHex(s) }

func isHex(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 && s[i]-'a' > 5 {
			return false
		}
	}
	return s != ""
}

// Short returns the 12 digits of an id or digest that are shown to people.
func Short(id string) string { return id[:min(len(id), 12)] }

// Packed is a blob's content as gzip, the form in which it is stored.
type Packed struct {
	Blob
	Gzip []byte
}

// Pack packs data.
func Pack(data []byte) Packed {
	var p Packer
	_, _ = p.Write(data) // it writes to memory
	return p.Packed()
}

// A Packer hashes and compresses what is written to it, so that a large
// report is never held plain. The zero value is ready for use.
type Packer struct {
	// held is the start of the content, until it is clear whether there is much more.
	held []byte
	pool *sync.Pool
	gzip *gzip.Writer
	sum  hash.Hash
	out  bytes.Buffer
	size int64
}

// A ledger's size comes from its many small blobs, and a command's time from
// its few large ones. So small ones are compressed harder.
const largestSmall = 2 << 20

// A compressor holds a megabyte of tables, and a run can have thousands of files.
var thorough, quick = compressors(8), compressors(gzip.BestSpeed)

func compressors(level int) *sync.Pool {
	return &sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, level) // the level is valid
		return w
	}}
}

func (p *Packer) start(pool *sync.Pool) {
	p.pool, p.gzip, p.sum = pool, pool.Get().(*gzip.Writer), sha256.New()
	p.gzip.Reset(&p.out)
	_, _ = p.Write(p.held) // it never fails
	p.held = nil
}

// Write never fails.
func (p *Packer) Write(data []byte) (int, error) {
	if p.gzip == nil && len(p.held)+len(data) <= largestSmall {
		p.held = append(p.held, data...)
		return len(data), nil
	}
	if p.gzip == nil {
		p.start(quick)
	}
	p.size += int64(len(data))
	p.sum.Write(data)
	return p.gzip.Write(data)
}

// Len returns how many compressed bytes are held so far.
func (p *Packer) Len() int { return p.out.Len() }

// Packed ends the content and returns it. The Packer is then empty again.
func (p *Packer) Packed() Packed {
	if p.gzip == nil {
		p.start(thorough)
	}
	_ = p.gzip.Close() // it writes to memory
	p.gzip.Reset(nil)
	p.pool.Put(p.gzip)
	packed := Packed{Blob{hex.EncodeToString(p.sum.Sum(nil)), p.size}, p.out.Bytes()}
	*p = Packer{}
	return packed
}

// Open returns the plain content, as [Blob.Check] does.
func (p Packed) Open() (io.Reader, error) {
	plain, err := gzip.NewReader(bytes.NewReader(p.Gzip))
	if err != nil {
		return nil, fmt.Errorf("blob %s: %w: %w", Short(p.Digest), ErrDigest, err)
	}
	return p.Check(plain), nil
}

// Verify checks that the content is what its name says.
func (p Packed) Verify() error {
	content, err := p.Open()
	if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	return err
}

// Check returns a reader of r that yields no more than b.Size bytes, and ends
// with [ErrDigest] in place of io.EOF unless they were b's content. Nothing
// read from it may be trusted before its end.
func (b Blob) Check(r io.Reader) io.Reader {
	return &checkedReader{blob: b, from: r, sum: sha256.New()}
}

type checkedReader struct {
	blob Blob
	from io.Reader
	sum  hash.Hash
	size int64
}

func (c *checkedReader) Read(buf []byte) (int, error) {
	n, err := c.from.Read(buf)
	c.size += int64(n)
	c.sum.Write(buf[:n])
	ended := errors.Is(err, io.EOF)
	if c.size > c.blob.Size || ended && (Blob{hex.EncodeToString(c.sum.Sum(nil)), c.size}) != c.blob {
		return 0, fmt.Errorf("blob %s: %w", Short(c.blob.Digest), ErrDigest)
	}
	if err != nil && !ended {
		return n, fmt.Errorf("blob %s: %w", Short(c.blob.Digest), err)
	}
	return n, err
}
