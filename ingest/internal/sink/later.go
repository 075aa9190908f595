package sink

import "github.com/asrun-dev/asrun/evidence"

// A Gatherer holds the findings of a report that is spread over several files.
type Gatherer interface {
	// Settle adds the cases, once all the files have been read.
	Settle() error
}

// Gatherer returns the one that the files with this key share. start makes it for the first of them.
func (f *File) Gatherer(key string, start func() Gatherer) Gatherer {
	all := f.all
	if all.gathererOf[key] == nil {
		if all.gathererOf == nil {
			all.gathererOf = map[string]Gatherer{}
		}
		all.gathererOf[key] = start()
		all.gatherers = append(all.gatherers, all.gathererOf[key])
	}
	return all.gathererOf[key]
}

// Settle ends the reports that are spread over several files.
func (all *Runs) Settle() error {
	gatherers := all.gatherers
	all.gatherers, all.gathererOf = nil, nil
	for _, g := range gatherers {
		if err := g.Settle(); err != nil {
			return err
		}
	}
	return nil
}

// A Sieve is shown each case of the shared run, and says whether it counts. It must not keep a.
type Sieve func(from *File, a *evidence.Assertion) bool

// Sift sets the sieve for the cases that follow. repeat says that their files
// repeat another report, so that their times are not the run's a second time.
func (all *Runs) Sift(sieve Sieve, repeat bool) {
	all.sieve = sieve
	if all.merged != nil {
		all.merged.repeating = repeat
	}
}

// siftedOut reports whether a case does not count. To its reader, a failure still shows.
func (f *File) siftedOut(a *evidence.Assertion) bool {
	if f.all.sieve == nil || f.all.sieve(f, a) {
		return false
	}
	f.Results++
	if a.Status == evidence.StatusFailed {
		f.Failed++
	}
	return true
}

// HasProblem reports whether a run has a problem, or a file made a run of its own.
func (all *Runs) HasProblem() bool {
	for _, r := range all.list {
		if r != all.merged || len(r.draft.Run.Problems) > 0 {
			return true
		}
	}
	return false
}

// Name returns what errors call the file.
func (f *File) Name() string { return f.name }

// HasAttachment reports whether the shared run keeps an attachment of this name.
func (all *Runs) HasAttachment(name string) bool {
	if all.merged == nil {
		return false
	}
	_, ok := all.merged.attached[name]
	return ok
}
