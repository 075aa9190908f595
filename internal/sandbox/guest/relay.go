package guest

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// opener opens a stream to the host.
type opener func() (net.Conn, error)

func serveMultiplexed() error {
	session, err := wire.NewSession(os.Stdin, os.Stdout, false)
	if err != nil {
		return err
	}
	stream, err := session.Accept()
	if err != nil {
		return err
	}
	return serve(stream, stream, session.Open)
}

// listen opens each relay's socket and loopback port, for the supervisor's life.
func listen(ports []int, open opener) error {
	for _, port := range ports {
		for network, address := range map[string]string{"tcp4": fmt.Sprintf("127.0.0.1:%d", port), "unix": wire.RelaySocket(port)} {
			l, err := net.Listen(network, address)
			if err != nil {
				return fmt.Errorf("relay: %w", err)
			}
			go accept(l, port, open)
		}
	}
	return nil
}

func accept(l net.Listener, port int, open opener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			stream, err := open()
			if err != nil {
				return
			}
			defer stream.Close()
			if binary.Write(stream, binary.BigEndian, uint16(port)) == nil {
				wire.Join(conn, stream)
			}
		}()
	}
}
