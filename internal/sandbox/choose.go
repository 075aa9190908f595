package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Kind names a backend.
type Kind string

// The kinds. Auto is a request, never the kind of a backend.
const (
	Auto       Kind = "auto"
	Namespaces Kind = "namespaces"
	Docker     Kind = "docker"
	Landlock   Kind = "landlock"
	Vercel     Kind = "vercel"
	None       Kind = "none"
)

// Kinds returns the kind of every backend.
func Kinds() []Kind { return []Kind{Namespaces, Docker, Landlock, Vercel, None} }

// AutoKinds returns the kinds that Auto tries, in order.
func AutoKinds() []Kind { return []Kind{Namespaces, Docker, Landlock} }

// UsesHost reports whether cases run the host's programs and not an image's.
func (k Kind) UsesHost() bool { return k != Docker && k != Vercel }

// Config says which backend to use.
type Config struct {
	// Kind is Auto when empty.
	Kind Kind
	// Forbid lists kinds that are neither picked nor given when asked for.
	Forbid []Kind
	Docker DockerConfig
	Vercel VercelConfig
}

// The backends that use the host's kernel.
type (
	namespaces struct{}
	landlock   struct{}
)

func (namespaces) Kind() Kind { return Namespaces }
func (landlock) Kind() Kind   { return Landlock }

// Choose returns the backend that cfg asks for, or an *[UnavailableError] with
// the cure. Auto tries namespaces, then docker if an image is set, then
// landlock; it never picks none. Open may still find a named backend unavailable.
func Choose(ctx context.Context, cfg Config) (Backend, error) {
	if cfg.Kind == "" || cfg.Kind == Auto {
		return chooseAuto(ctx, cfg)
	}
	if slices.Contains(cfg.Forbid, cfg.Kind) {
		return nil, &UnavailableError{cfg.Kind, "the project forbids it", "Use another, or take it out of sandbox.forbid in asrun.yaml."}
	}
	switch cfg.Kind {
	case Namespaces:
		return namespaces{}, nil
	case Landlock:
		return landlock{}, nil
	case Docker:
		return newDocker(ctx, cfg.Docker)
	case Vercel:
		return newVercel(cfg.Vercel)
	case None:
		return none{}, nil
	default:
		return nil, refusef("there is no sandbox %q: use auto, namespaces, docker, landlock, vercel or none", cfg.Kind)
	}
}

func chooseAuto(ctx context.Context, cfg Config) (Backend, error) {
	var reasons, fixes []string
	for _, cfg.Kind = range AutoKinds() {
		backend, err := Choose(ctx, cfg)
		if err == nil && cfg.Kind != Docker {
			err = try(ctx, backend)
		}
		var cannot *UnavailableError
		if !errors.As(err, &cannot) {
			return backend, err
		}
		reasons = append(reasons, fmt.Sprintf("%s: %s", cannot.Kind, cannot.Reason))
		fixes = append(fixes, fmt.Sprintf("For %s: %s", cannot.Kind, cannot.Fix))
	}
	fixes = append(fixes, "To run code that you trust with no sandbox at all, pass --sandbox none.")
	return nil, &UnavailableError{Auto, strings.Join(reasons, "; "), strings.Join(fixes, "\n")}
}

// try goes through a backend's whole set-up: some systems allow namespaces to be
// made, and then refuse every mount in them.
func try(ctx context.Context, backend Backend) error {
	box, err := backend.Open(ctx, Spec{})
	if err != nil {
		return err
	}
	return box.Close()
}

// unavailable turns the failure of a box to start into an *UnavailableError.
func unavailable(ctx context.Context, kind Kind, err error, fix string) error {
	if ctx.Err() != nil || IsRefusal(err) {
		return err
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return &UnavailableError{kind, strings.TrimPrefix(reason, "fork/exec "+selfPath+": "), fix}
}
