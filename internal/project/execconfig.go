package project

// ExecConfig is what `asrun exec` lets into the sandbox beyond the git-listed files.
type ExecConfig struct {
	Env     []string `yaml:"env"`
	Read    []string `yaml:"read"`
	Write   []string `yaml:"write"`
	Network bool     `yaml:"network"`
}
