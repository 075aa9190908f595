package wire

import (
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

// NewSession starts the host's or the guest's end of a multiplexed connection.
func NewSession(r io.Reader, w io.WriteCloser, host bool) (*yamux.Session, error) {
	cfg := yamux.DefaultConfig()
	// A pipe says when the other end is gone, and a stopped process is not gone.
	cfg.EnableKeepAlive, cfg.StreamOpenTimeout, cfg.ConnectionWriteTimeout = false, 0, 24*time.Hour
	cfg.LogOutput = io.Discard
	conn := struct {
		io.Reader
		io.WriteCloser
	}{r, w}
	if host {
		return yamux.Client(conn, cfg)
	}
	return yamux.Server(conn, cfg)
}

// Join copies both ways between a socket and a session's stream until both
// have ended. The end of one direction is passed on without ending the other.
func Join(socket, stream net.Conn) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.Copy(stream, socket)
		_ = stream.Close() // for yamux, this closes only the writing half
	}()
	if _, err := io.Copy(socket, stream); err != nil {
		_ = socket.Close()
		// Draining lets the sender get as far as its own close.
		_, _ = io.Copy(io.Discard, stream)
	} else if half, ok := socket.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	<-done
}
