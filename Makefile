# One static binary: nothing here needs a C compiler.
export CGO_ENABLED = 0

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD = $(GO) build -ldflags '-s -w -X github.com/asrun-dev/asrun/internal/app/project.version=$(VERSION)'
EXE = $(shell $(GO) env GOEXE)

.PHONY: build demo test test-all lint generate faults fuzz bench dist clean

# Without -trimpath, so that the tests can use what this compiled.
build:
	$(BUILD) -o bin/asrun$(EXE) ./cmd/asrun

# The demo has a key of its own, and leaves your config folder alone.
demo: export ASRUN_KEY = $(CURDIR)/.demo/demo.key
demo: build
	rm -rf .demo
	internal/dev/demo/demo.sh "$(CURDIR)/bin/asrun$(EXE)" .demo/checkout-service

TESTFLAGS ?= -short

# lint runs go vet. Here it would also analyse every dependency.
# With fewer collections, the compiler and the linker take less time.
test: export GOGC = 400
test: export GOMEMLIMIT = 2GiB
test:
	$(GO) test -vet=off $(TESTFLAGS) ./...

test-all: TESTFLAGS = -timeout=30m
test-all: test

# Needs golangci-lint. .ci/run installs it, and also lints the JavaScript and Python.
# Its cache holds findings by path, before nolint and generated files are left out. One that is
# shared with another checkout reports that checkout's files, so each has its own.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.ci/tools/lint-cache
lint:
	$(GO) vet ./...
	golangci-lint run ./...

generate:
	$(GO) tool templ generate

# 36 kills of each of 15 commands, and full disks of more sizes.
faults:
	ASRUN_TEST_KILLS=36 ASRUN_TEST_DISK_STEP=50 $(GO) test -vet=off -count=1 -timeout=60m -run='SIGKILLAtRandomMoments|ChoreOnAFullDisk' ./cmd/asrun

FUZZTIME ?= 1m
fuzz:
	set -e; for package in $$($(GO) list ./...); do \
		for target in $$($(GO) test -list='^Fuzz' $$package | grep '^Fuzz'); do \
			$(GO) test -run='^$$' -fuzz="^$$target$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=10x $$package; \
		done; \
	done

# Needs Linux, npm, a python3 with pytest, bwrap and cosign. BENCH picks parts: reports, sandbox, exec, source, check, verify, ledger, kept, size, cluster.
bench: build
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix .bench/peers xunit-viewer@10.6.1 allure@3.18.0
	PATH="$(CURDIR)/.bench/peers/node_modules/.bin:$$PATH" $(GO) run ./internal/dev/bench bin/asrun .bench $(BENCH)

# Away from Linux, the docker and vercel sandboxes need a Linux asrun for their guest.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST ?= dist
dist:
	mkdir -p $(DIST) && rm -rf $(DIST)/asrun_* $(DIST)/SHA256SUMS
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=asrun_$(VERSION)_$${os}_$$arch; \
		mkdir $(DIST)/$$name; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -trimpath -o $(DIST)/$$name/ ./cmd/asrun; \
		[ $$os = linux ] || GOOS=linux GOARCH=$$arch $(BUILD) -trimpath -o $(DIST)/$$name/linux_$$arch/ ./cmd/asrun; \
		cp -R LICENSE README.md docs $(DIST)/$$name; \
		if [ $$os = windows ]; then (cd $(DIST) && zip -qr $$name.zip $$name); else tar -C $(DIST) -czf $(DIST)/$$name.tar.gz $$name; fi; \
		rm -r $(DIST)/$$name; \
	done
	cd $(DIST) && $$(command -v sha256sum || echo shasum -a 256) asrun_* > SHA256SUMS

clean:
	rm -rf bin dist .demo .bench
