package runner

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/memfs"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

//go:embed workers/worker.cjs workers/worker.py
var workers embed.FS

// resultFile is where a worker reports, apart from stdout so that code may print freely.
const resultFile = sandbox.Out + "/result.jsonl"

// grace is how long timers and threads may run on after a function has returned.
// A crash within it fails the assertion; then the worker ends the process.
const grace = 250 * time.Millisecond

// A language is how one runtime is started.
type language struct {
	// programs are its usual names, the preferred one first.
	programs []string
	worker   string
	env      []string
}

var languages = map[string]language{
	RuntimeNode: {programs: []string{"node", "nodejs"}, worker: "worker.cjs"},
	RuntimePython: {
		programs: []string{"python3", "python"}, worker: "worker.py",
		// Unbuffered, so that what was printed survives a time-out.
		env: []string{"PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1", "PYTHONUTF8=1"},
	},
}

// support returns the files for the sandbox's Out folder.
func (f *Fixture) support() fs.FS {
	if f.Contract.Mode != ModeFunction {
		return nil
	}
	name := languages[f.Runtime].worker
	source, _ := workers.ReadFile("workers/" + name) // it is embedded
	return memfs.FS{name: {Data: source, Mode: 0o644}}
}

// files returns the code for the sandbox's Work folder. Every file is
// executable, because a record keeps no modes and a replay must get the same.
func (j *Job) files() fs.FS {
	files := memfs.FS{}
	for _, file := range j.Code {
		files[file.Name] = memfs.File{Data: file.Data, Mode: 0o755}
	}
	return files
}

// sandboxCase returns the process for one assertion. It reads only the
// assertion's input.
func (j *Job) sandboxCase(c *check, program string) sandbox.Case {
	var process sandbox.Case
	if c.frozen.Stdin != nil {
		process.Stdin = []byte(*c.frozen.Stdin)
	}
	f, file := j.Fixture, j.Variant.File
	if strings.HasPrefix(file, "-") {
		file = "./" + file // never an option
	}
	switch f.Contract.Mode {
	case ModeFunction:
		process.Args = []string{program, sandbox.Out + "/" + languages[f.Runtime].worker}
		process.Collect = []string{resultFile}
		process.Support = map[string][]byte{"call.json": fmt.Appendf(nil, `{"file":%s,"export":%s,"args":%s,"graceMs":%d}`,
			evidence.StringValue(file), evidence.StringValue(f.Contract.Export), evidence.StringValue(c.call), grace.Milliseconds())}
	case ModeStdout:
		process.Args = append([]string{program, file}, c.words...)
	default:
		for _, word := range f.Contract.Command {
			process.Args = append(process.Args, strings.ReplaceAll(word, filePlaceholder, file))
		}
		if f.Contract.Command[0] == filePlaceholder {
			process.Args[0] = "./" + file // never looked up on PATH
		}
		process.Args = append(process.Args, c.words...)
	}
	return process
}
