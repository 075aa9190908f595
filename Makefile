# One static binary: nothing here needs a C compiler.
export CGO_ENABLED = 0

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD = $(GO) build -trimpath -ldflags '-s -w -X github.com/asrun-dev/asrun/internal/project.version=$(VERSION)'
EXE = $(shell $(GO) env GOEXE)

.PHONY: build demo test lint generate clean

build:
	$(BUILD) -o bin/asrun$(EXE) ./cmd/asrun

# The demo has a key of its own, and leaves your config folder alone.
demo: export ASRUN_KEY = $(CURDIR)/.demo/demo.key
demo: build
	rm -rf .demo
	bin/asrun init .demo/checkout-service
	bin/asrun -C .demo/checkout-service run
	bin/asrun -C .demo/checkout-service publish
	bin/asrun -C .demo/checkout-service verify public
	@echo
	@echo "Open file://$(CURDIR)/.demo/checkout-service/public/notes/exit-0-is-not-a-pass.html"

test:
	$(GO) test $(TESTFLAGS) ./...

# Needs golangci-lint. .ci/run installs it, and also lints the JavaScript and Python.
lint:
	$(GO) vet ./...
	golangci-lint run ./...

generate:
	$(GO) tool templ generate

clean:
	rm -rf bin dist .demo .bench
