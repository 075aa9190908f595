// Package view holds the plain structs that pages are drawn from. Package site
// fills them and package templates shows them.
//
// Every string is text, to be escaped, unless its type is [HTML]. An Href is a
// web address, a #fragment, or a path from the top of the site.
package view

// HTML is markup that package templates, or a note's renderer, made.
type HTML string

// A Page is a whole document.
type Page struct {
	Site
	Title, Description string
	// Path is where the page is in the site.
	Path string
	// Section is the Href of the entry of Nav that the page belongs to.
	Section string
	// Body is a Front, Note, Run, List or Verify.
	Body any
}

// Site is what all pages have in common.
type Site struct {
	Name string
	// URL is where the site is served, ending in a slash, or "".
	URL      string
	Nav      []Link
	ExtraCSS bool
}

// A Link is text, which leads somewhere unless Href is "".
type Link struct{ Text, Href string }

// Tone is what a result means for the reader. Each has a sign as well as a colour.
type Tone string

// The tones.
const (
	Pass  Tone = "pass"
	Fail  Tone = "fail"
	Warn  Tone = "warn"
	Skip  Tone = "skip"
	Plain Tone = "plain"
)

// A Pill is a result in a word or two.
type Pill struct {
	Tone Tone
	Text string
}

// A Fact is a labelled value. One with no Text was not recorded.
type Fact struct {
	Label string
	Link
	Code bool
	// Wide gives the fact a row of its own.
	Wide bool
	Note string
	// Also follows the value.
	Also Link
}

// A Span is a stretch of text with one look.
type Span struct{ Text, Class string }

// A Header opens a page.
type Header struct {
	Crumbs []Link
	Title  string
	Pill   Pill
	Lede   string
	Tags   []Pill
	// Alerts are what a reader must not miss.
	Alerts []Pill
	Facts  []Fact
	Charts []Chart
	Sides  []Side
	Links  []Link
}

// A Side is one of two runs that are compared.
type Side struct {
	Label, Text string
	Pill        Pill
	Tags        []Pill
	Facts       []Fact
}

// A Chart is an SVG drawing, 40 units high.
type Chart struct {
	Title string
	// Label says in words what the drawing shows.
	Label  string
	Width  int
	Shapes []Shape
}

// A Shape is an SVG path.
type Shape struct{ Class, D string }

// A List is one page of rows, under a header.
type List struct {
	Header
	// Summary, unless nil, comes before the rows of the first page.
	Summary *Summary
	Filter  *Filter
	// Columns, if any, make the rows those of a grid.
	Columns []Column
	Rows    []HTML
	Empty   string
	// Footnote explains the rows.
	Footnote string
	Snippet  *Field
	Pager    Pager
}

// A Summary is a few rows under a heading of their own.
type Summary struct {
	Title string
	Rows  []HTML
	// Rest stands for the rows that did not fit, and Then heads the list that follows.
	Rest, Then string
}

// A Column heads one commit or run of a grid.
type Column struct {
	Link
	Title string
}

// A Pager leads to the other pages of a list. One with no Pages is not shown.
type Pager struct {
	Page, Pages                 int
	First, Previous, Next, Last string
}

// A Filter searches rows and picks them by status.
type Filter struct {
	Choices []Choice
	// Index, unless "", starts the paths of Chunks scripts that list the rows
	// of all pages.
	Index  string
	Chunks int
}

// A Choice is a status that rows can be picked by.
type Choice struct {
	Status string
	Pill
}

// A Row is one line of a list.
type Row struct {
	// Status is what a Filter picks the row by, and Keywords is more text for it to search.
	Status, Keywords string
	Pill             Pill
	// Context comes before the title, in a softer colour.
	Context string
	Title   Link
	Tags    []Pill
	// Text is a second line. Code is one in a fixed font.
	Text, Code string
	// Links follow the text, and Meta stands beside it.
	Links, Meta []Link
	Charts      []Chart
}

// A GridRow is one test against commits.
type GridRow struct {
	Status  string
	Context string
	Title   Link
	Cells   []GridCell
}

// A GridCell is one test at one commit. State is a state of package compare.
type GridCell struct{ State, Href string }

// Front is the front page.
type Front struct {
	Header
	Notes     []Teaser
	MoreNotes Link
	Series    []Row
	// MoreSeries leads to the series that did not fit.
	MoreSeries Link
}

// A Teaser announces a note.
type Teaser struct {
	Title         Link
	Date, Summary string
	Tags          []Pill
}

// Verify is the page that says how to check the site.
type Verify struct {
	Log        []Fact
	Checkpoint Field
	LogKey     Key
	Signers    []Key
	// Runs are those that the browser offers to check. Each Href is a run's id.
	Runs                           []Link
	Asrun, Cosign, OpenSSL, Replay Field
	Files                          []Link
}

// A Key is a public key.
type Key struct{ Name, ID, PEM string }

// A Badge is a small picture of a verdict, for a README.
type Badge struct {
	Label string
	Pill
}
