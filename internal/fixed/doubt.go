package fixed

// Conditions are what the records show of how a failure and a pass came about.
// [Judge] says whether the two contradict a fix. These say whether they show one.
type Conditions struct {
	// Judged says that asrun itself compared the values in both runs.
	Judged bool
	// Imported says that a run was made elsewhere, and NoSource that a run which
	// asrun made does not say which files it tested.
	Imported, NoSource bool
	// NoTestFiles says that neither source has a test file, and SameTestFiles
	// that both have the same ones.
	NoTestFiles, SameTestFiles bool
	// TestInCode says that a test which failed is written in a file that is no test file.
	TestInCode bool

	SameLabel, SameCommand bool
	// Installed says that the tests could import an installed copy of the project.
	Installed bool
	// InOrder says that the pass is known to come after the failure, or that their order is of no account.
	InOrder bool
}

// A Doubt is a reason why a retest that [Judge] does not refute shows a fix only in part.
type Doubt int

// The doubts, in the order in which [Doubts] gives them.
const (
	WasImported Doubt = iota
	SourceUnknown
	TestFilesUnknown
	TestFilesChanged
	TestInCode
	LabelsDiffer
	CommandsDiffer
	InstalledCopy
	CodeUnchanged
	OrderUnknown
)

// Doubts returns what keeps a retest from showing in full that the same test
// failed, and then passed on other code. Equal names do not make two tests the
// same. That takes one fixture that asrun judged, or the same test files.
func Doubts(r Retest, c Conditions) []Doubt {
	var doubts []Doubt
	note := func(d Doubt, applies bool) {
		if applies {
			doubts = append(doubts, d)
		}
	}
	switch {
	case c.Judged && r.BeforeTest == r.AfterTest:
	case c.Imported || c.NoSource:
		note(WasImported, c.Imported)
		note(SourceUnknown, c.NoSource)
	case c.NoTestFiles:
		note(TestFilesUnknown, true)
	default:
		note(TestFilesChanged, !c.SameTestFiles)
		note(TestInCode, c.TestInCode)
	}
	note(LabelsDiffer, !c.SameLabel)
	note(CommandsDiffer, !c.SameCommand && !c.Imported)
	note(InstalledCopy, c.Installed)
	note(CodeUnchanged, r.SameCode)
	note(OrderUnknown, !c.InOrder)
	return doubts
}
