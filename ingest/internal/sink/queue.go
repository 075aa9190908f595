package sink

import (
	"golang.org/x/sync/errgroup"

	"github.com/asrun-dev/asrun/evidence"
)

// batchBytes is about how much waits in a queue before it is handed over.
const batchBytes = 512 << 10

// A queue adds assertions to a draft in order, a batch at a time, while the
// next are being read. Hashing, encoding and compressing them is half the work.
// Until it has drained, nothing else may add assertions or problems to the draft.
type queue struct {
	draft  *evidence.Draft
	batch  []*evidence.Assertion
	bytes  int
	adding errgroup.Group
}

// push takes an assertion for good.
func (q *queue) push(a *evidence.Assertion) error {
	q.batch, q.bytes = append(q.batch, a), q.bytes+512+len(a.Error)
	for _, stream := range [...]*string{a.Stdout, a.Stderr} {
		if stream != nil {
			q.bytes += len(*stream)
		}
	}
	if q.bytes < batchBytes {
		return nil
	}
	return q.handOver()
}

func (q *queue) handOver() error {
	if err := q.adding.Wait(); err != nil || len(q.batch) == 0 {
		return err
	}
	batch := q.batch
	q.batch, q.bytes = nil, 0
	q.adding.Go(func() error {
		for _, a := range batch {
			if err := q.draft.Add(a); err != nil {
				return err
			}
		}
		return nil
	})
	return nil
}

// drain returns once all is in the draft. An error is returned by every later call too.
func (q *queue) drain() error {
	if err := q.handOver(); err != nil {
		return err
	}
	return q.adding.Wait()
}
