package view

// Finding is the page of a finding.
type Finding struct {
	Header
	// Runs are those that give the finding its state.
	Runs []Row
	// Claim, Steps and Files are what the explorer says and shows.
	Claim []Field
	Steps []string
	Files []File
	// Rest leads to all of it, where the page has no room.
	Rest Link
}
