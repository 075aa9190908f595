//go:build !unix

package swapdir

func writable(string) error { return nil }
