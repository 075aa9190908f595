package toolchain

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/plan"
)

// Virtualenv returns the host's virtualenv for a command, or "": the one that its
// program lies in, or else the active one, or else the project's. It runs nothing.
func Virtualenv(c *plan.Command) string {
	var candidates []string
	program := ""
	if len(c.Args) > 0 {
		program = c.Args[0]
	}
	if filepath.IsAbs(program) {
		candidates = append(candidates, filepath.Join(program, "../.."))
	} else if strings.ContainsAny(program, `/\`) {
		candidates = append(candidates, c.Host(c.Dir, program, "../.."))
	}
	if slices.Contains(c.Args, "uv") { // it ignores the active one
		candidates = append(candidates, uvEnvironment(c))
	}
	candidates = append(candidates, os.Getenv("VIRTUAL_ENV"), uvEnvironment(c), c.Host(c.Dir, ".venv"), c.Host(".venv"), poetryEnvironment(c))
	for _, name := range []string{"venv", "env"} {
		candidates = append(candidates, c.Host(c.Dir, name), c.Host(name))
	}
	if i := slices.IndexFunc(candidates, isVirtualenv); i >= 0 {
		return candidates[i]
	}
	return ""
}

func isVirtualenv(dir string) bool {
	return filepath.IsAbs(dir) && disk.Exists(filepath.Join(dir, "pyvenv.cfg"))
}

// PythonManagers returns those of uv and poetry that the command or a lock file names.
func PythonManagers(c *plan.Command) []string {
	return slices.DeleteFunc([]string{"uv", "poetry"}, func(name string) bool {
		_, locked := c.Nearest(name + ".lock")
		return !locked && !slices.Contains(strings.Fields(strings.Join(c.Args, " ")), name)
	})
}

// HasInstalled reports whether a virtualenv can import a package, which may be an editable install.
func HasInstalled(venv, name string) bool {
	return venv != "" && slices.ContainsFunc(packageFolders(venv, "python*"), func(folder string) bool {
		roots, mapped := editables(folder)
		return mapped[name] != "" || slices.ContainsFunc(append(roots, folder), func(dir string) bool {
			return disk.Exists(filepath.Join(dir, name)) || disk.Exists(filepath.Join(dir, name+".py"))
		})
	})
}

func uvEnvironment(c *plan.Command) string {
	dir, ok := c.Nearest("uv.lock")
	if !ok && !slices.Contains(c.Args, "uv") {
		return ""
	}
	name := cmp.Or(os.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv")
	if filepath.IsAbs(name) {
		return name
	}
	return c.Host(dir, name)
}

// poetryEnvironment finds the virtualenv that Poetry keeps outside the project, by
// the hash of the project's path in its name. Asking Poetry would run the project's
// own plug-ins outside the sandbox.
func poetryEnvironment(c *plan.Command) string {
	dir, ok := c.Nearest("pyproject.toml")
	if !ok {
		return ""
	}
	folder := poetryFolder(c.ReadFile(path.Join(dir, "poetry.toml")))
	if !filepath.IsAbs(folder) {
		folder = c.Host(dir, folder)
	}
	project := disk.RealPath(c.Host(dir))
	if runtime.GOOS == "windows" {
		project = strings.ToLower(project)
	}
	sum := sha256.Sum256([]byte(project))
	hash := "-" + base64.URLEncoding.EncodeToString(sum[:])[:8]
	// `poetry env use` notes its choice here.
	chosen, _ := os.ReadFile(filepath.Join(folder, "envs.toml"))
	_, choice, _ := strings.Cut(strings.ReplaceAll(string(chosen), `"]`, "]"), hash+"]")
	version := tomlText([]byte(choice), "minor")
	entries, _ := os.ReadDir(folder) // without it there is none
	for _, entry := range slices.Backward(entries) {
		if _, has, ok := strings.Cut(entry.Name(), hash+"-py"); ok && (version == "" || has == version) {
			return filepath.Join(folder, entry.Name())
		}
	}
	return ""
}

// poetryFolder returns Poetry's setting virtualenvs.path, given the project's own settings.
func poetryFolder(local []byte) string {
	home, _ := os.UserHomeDir()
	caches, _ := os.UserCacheDir()
	configs, _ := os.UserConfigDir()
	cache := filepath.Join(caches, "pypoetry")
	if runtime.GOOS == "windows" {
		cache = filepath.Join(cache, "Cache")
	}
	global, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("POETRY_CONFIG_DIR"), filepath.Join(configs, "pypoetry")), "config.toml"))
	cache = cmp.Or(os.Getenv("POETRY_CACHE_DIR"), tomlText(local, "cache-dir"), tomlText(global, "cache-dir"), cache)
	folder := cmp.Or(os.Getenv("POETRY_VIRTUALENVS_PATH"), tomlText(local, "path"), tomlText(global, "path"), "{cache-dir}/virtualenvs")
	folder = strings.ReplaceAll(folder, "{cache-dir}", cache)
	if rest, ok := strings.CutPrefix(folder, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return folder
}

// tomlText returns the first plain string that a key has, in any table.
func tomlText(content []byte, key string) string {
	if found := regexp.MustCompile(`(?m)^\s*(?:\w+\.)?` + key + `\s*=\s*["']([^"'\n]*)`).FindSubmatch(content); found != nil {
		return string(found[1])
	}
	return ""
}
