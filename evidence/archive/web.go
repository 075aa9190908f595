package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/retry"
)

// Limits on fetching a site.
const (
	maxSite       = 16 << 30
	fetchTries    = 4
	firstPause    = 200 * time.Millisecond
	headerTimeout = 30 * time.Second
	// A file has a minute, and then a second for every so many bytes.
	bytesPerSecond = 64 << 10
)

// OpenURL opens the site at an http or https address, which may also be that
// of its index.html or verify.html. Each file is fetched once, when it is first
// read, and never from outside the site. A failed fetch is [evidence.ErrUnreachable].
func OpenURL(ctx context.Context, address string) (*Archive, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%s: %w: it is not an http or https address", address, ErrNotArchive)
	}
	dir := path.Clean("/" + base.Path)
	if name := path.Base(dir); name == "index.html" || name == "verify.html" {
		dir = path.Dir(dir)
	}
	base.Path, base.RawPath, base.RawQuery, base.Fragment = strings.TrimSuffix(dir, "/")+"/", "", "", ""
	cache, err := newSpool()
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Some hosts label a .gz file as gzip-encoded, and unpacking it would change its digest.
	transport.DisableCompression, transport.ResponseHeaderTimeout, transport.MaxIdleConnsPerHost = true, headerTimeout, 8
	site := &website{ctx: ctx, base: base, cache: cache}
	site.client = &http.Client{Transport: transport, CheckRedirect: site.checkRedirect}
	a, err := Open(site)
	if errors.Is(err, ErrMissing) {
		err = fmt.Errorf("%s%s %w: the server has no such file; give the address of the site's top", base.Redacted(), evidence.ManifestPath, evidence.ErrUnreachable)
	}
	if err != nil {
		return nil, errors.Join(err, site.Close())
	}
	return a, nil
}

type website struct {
	ctx     context.Context
	base    *url.URL
	client  *http.Client
	cache   *spool
	fetched atomic.Int64
}

// errFinal marks a failed fetch that another try would not mend.
var errFinal = errors.New("refused")

func (w *website) checkRedirect(next *http.Request, via []*http.Request) error {
	to := next.URL
	if to.Scheme != w.base.Scheme || to.Host != w.base.Host || !strings.HasPrefix(path.Clean(to.Path)+"/", w.base.Path) {
		return fmt.Errorf("%w a redirect to %s, outside the site; if the site has moved, give its new address", errFinal, to.Redacted())
	}
	if len(via) > 5 {
		return fmt.Errorf("%w to follow more than 5 redirects", errFinal)
	}
	return nil
}

func (w *website) Get(path string, limit int64) ([]byte, error) {
	if data, err := w.cache.Get(path, limit); !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	retryable := func(err error) bool {
		return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errFinal) && w.ctx.Err() == nil
	}
	var data []byte
	err := retry.Policy{Pause: firstPause, Growth: 2, Tries: fetchTries}.Do(w.ctx, retryable, func() (err error) {
		data, err = w.fetch(path, limit)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w: %w", evidence.ErrUnreachable, err)
	}
	return data, w.cache.Put(path, data)
}

func (w *website) fetch(path string, limit int64) ([]byte, error) {
	if w.fetched.Load() > maxSite {
		return nil, fmt.Errorf("%w to fetch more than %d GiB; download the site and give its folder", errFinal, maxSite>>30)
	}
	ctx, cancel := context.WithTimeout(w.ctx, time.Minute+time.Duration(min(limit, largestChunk)/bytesPerSecond)*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.base.JoinPath(path).String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("Cache-Control", "no-cache")
	response, err := w.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusNotFound || code == http.StatusGone:
		return nil, fs.ErrNotExist
	case code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return nil, fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	case code != http.StatusOK:
		return nil, fmt.Errorf("the server %w it with %d %s", errFinal, code, http.StatusText(code))
	}
	data, err := readLimited(response.Body, response.ContentLength, limit)
	w.fetched.Add(int64(len(data)))
	return data, err
}

func (w *website) Close() error {
	w.client.CloseIdleConnections()
	return w.cache.Close()
}
