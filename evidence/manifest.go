package evidence

// A Manifest is the signed table of contents of a site or an export.
type Manifest struct {
	Version int `json:"version"`
	// Renderer is the version of what made the pages. An export has none.
	Renderer string   `json:"renderer,omitzero"`
	Site     Settings `json:"site,omitzero"`
	Keyring
	// Pruned lists the runs whose content the log's holder erased.
	Pruned []string `json:"pruned,omitempty"`
	// Files holds every file but the manifest and its bundle, by path.
	Files map[string]Blob `json:"files"`
}

// Settings are all that pages depend on beside the evidence and the notes.
type Settings struct {
	Title string `json:"title,omitzero"`
	// URL is where the site is served, for the feed and for link previews.
	URL string `json:"url,omitzero"`
	// CSS is the publisher's own style sheet.
	CSS   string `json:"css,omitzero"`
	Forge Forge  `json:"forge,omitzero"`
}

// Forge says how to link to commits where the remote's host does not show it.
type Forge struct {
	// Kind is github, gitlab, gitea or bitbucket.
	Kind string `json:"kind,omitzero"`
	// Commit, File and Compare are URL templates with {commit}, {path}, {line}, {from} and {to}.
	Commit  string `json:"commit,omitzero"`
	File    string `json:"file,omitzero"`
	Compare string `json:"compare,omitzero"`
}

// A Keyring is the keys that a log's holder names. It is no source of trust:
// the verifier brings that.
type Keyring struct {
	// LogKey is the public key, in PEM, that signs checkpoints now.
	LogKey string `json:"logKey"`
	// Signers may have signed runs.
	Signers []Signer `json:"signers"`
}

// A Signer is a public key, in PEM, and a name for people.
type Signer struct {
	Name string `json:"name,omitzero"`
	Key  string `json:"key"`
}
