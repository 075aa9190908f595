package vercel

import (
	"context"
	"encoding/json"
	"io"
	"time"
)

// WatchCommand is the argument that makes asrun call [Watch].
const WatchCommand = "__asrun-vercel-watcher"

// Order tells a watcher which microVM to destroy; the zero Order, none.
type Order struct {
	Client  Client
	Machine Machine
}

// Watch reads orders until the lifeline ends, and carries out the last. It runs
// in a process of its own, so that a microVM stops even when asrun is killed.
func Watch(lifeline io.Reader) error {
	var last Order
	for orders := json.NewDecoder(lifeline); ; {
		var next Order
		if orders.Decode(&next) != nil {
			break
		}
		last = next
	}
	if last.Machine.Name == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	if last.Machine.Session == "" {
		// Its creation was not answered, and may still be under way.
		time.Sleep(10 * time.Second)
	}
	return last.Client.Destroy(ctx, last.Machine)
}
