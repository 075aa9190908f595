package view

// A Proof is the panel that shows one, in a note or on its own page.
type Proof struct {
	// ID is the anchor, which only its own page has. That page has the head in its header, and no Title here.
	ID       string
	Title    string
	Pill     Pill
	Headline string
	Tags     []Pill
	Alerts   []Pill
	Facts    []Fact
	// Runs has a row for the old tests and the new, and in each a cell for the old code and the new.
	Runs  [2][2]ProofCell
	Parts []ProofPart
	Links []Link
}

// A ProofCell is one side's tests on one side's code.
type ProofCell struct {
	Pill       Pill
	Href, Text string
	// Others are further runs of the same.
	Others []Link
}

// A ProofPart is the tests of one kind, or the diff of the code or of the tests.
type ProofPart struct {
	Title, Meaning string
	Items          []HTML
	// More leads to the items that did not fit.
	More Link
}
