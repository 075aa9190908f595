package attest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A Checkpoint is the size and root of a log.
type Checkpoint struct {
	// Origin holds the log's random id.
	Origin string
	Size   int64
	Root   [32]byte
}

// NewOrigin returns the origin of a new log.
func NewOrigin() string {
	var id [16]byte
	rand.Read(id[:])
	return fmt.Sprintf("asrun/%x", id)
}

func (c Checkpoint) text() string {
	return fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.Size, tlog.Hash(c.Root))
}

// A noteKey adapts a key to package note, which knows only Ed25519 itself.
type noteKey struct {
	name   string
	public *PublicKey
	signer *Signer
}

func (k noteKey) Name() string                    { return k.name }
func (k noteKey) KeyHash() uint32                 { return binary.BigEndian.Uint32(k.public.hash[:]) }
func (k noteKey) Sign(msg []byte) ([]byte, error) { return k.signer.sign(msg) }
func (k noteKey) Verify(msg, sig []byte) bool     { return k.public.verify(msg, sig) == nil }

// SignCheckpoint returns c as a signed note.
func (s *Signer) SignCheckpoint(c Checkpoint) ([]byte, error) {
	return note.Sign(&note.Note{Text: c.text()}, noteKey{c.Origin, s.public, s})
}

// ParseCheckpoint reads a signed checkpoint and checks no signature.
func ParseCheckpoint(signed []byte) (Checkpoint, error) {
	malformed := errors.New("not a checkpoint: it should be an origin, a size, a root, an empty line and a signature")
	_, err := note.Open(signed, nil)
	unverified, ok := errors.AsType[*note.UnverifiedNoteError](err)
	if !ok {
		return Checkpoint{}, malformed
	}
	lines := strings.Split(unverified.Note.Text, "\n")
	if len(lines) != 4 {
		return Checkpoint{}, malformed
	}
	size, errSize := strconv.ParseInt(lines[1], 10, 64)
	root, errRoot := tlog.ParseHash(lines[2])
	_, errSig := base64.StdEncoding.Strict().DecodeString(unverified.Note.UnverifiedSigs[0].Base64)
	c := Checkpoint{lines[0], size, root}
	if errors.Join(errSize, errRoot, errSig) != nil || size < 0 || c.text() != unverified.Note.Text {
		return Checkpoint{}, malformed
	}
	return c, nil
}

// VerifyCheckpoint checks that key signed a checkpoint, and returns it.
func VerifyCheckpoint(signed []byte, key *PublicKey) (Checkpoint, error) {
	c, err := ParseCheckpoint(signed)
	if err != nil {
		return Checkpoint{}, err
	}
	_, err = note.Open(signed, note.VerifierList(noteKey{name: c.Origin, public: key}))
	if _, unknown := errors.AsType[*note.UnverifiedNoteError](err); unknown {
		return Checkpoint{}, ErrUnknownSigner
	}
	if err != nil {
		return Checkpoint{}, ErrBadSignature
	}
	return c, nil
}
