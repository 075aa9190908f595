version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Which of our packages each package may import. A name that ends in $ is that
      # package alone; any other includes those below it. Tests may import any.
      rules:
        leaves:
          list-mode: lax
          files: ["${config-path}/internal/{ansi,disk,fixed,headline,memfs,remoteurl,retry,selector,sniff,view,words,yamlfile}/**", "!$test"]
          deny: &ours [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/internal/disk/tempfile
        evidence:
          list-mode: lax
          files: ["${config-path}/evidence/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/internal/fixed
            - github.com/asrun-dev/asrun/internal/remoteurl
            - github.com/asrun-dev/asrun/internal/selector
        on-evidence:
          list-mode: lax
          files: ["${config-path}/evidence/{attest,archive,compare}/**", "${config-path}/internal/{git,redact,standing,testmatch}/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/ansi
            - github.com/asrun-dev/asrun/internal/disk
            - github.com/asrun-dev/asrun/internal/fixed
            - github.com/asrun-dev/asrun/internal/memfs
            - github.com/asrun-dev/asrun/internal/retry
            - github.com/asrun-dev/asrun/internal/sniff
            - github.com/asrun-dev/asrun/internal/testmatch
        diffcontext:
          list-mode: lax
          files: ["${config-path}/internal/diffcontext/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/evidence/compare
            - github.com/asrun-dev/asrun/internal/testmatch
        gitbranch:
          list-mode: lax
          files: ["${config-path}/internal/gitbranch/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/internal/redact
        spread:
          list-mode: lax
          files: ["${config-path}/internal/spread/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/internal/disk
        keyless:
          list-mode: lax
          files: ["${config-path}/internal/keyless/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/evidence/attest
            - github.com/asrun-dev/asrun/evidence/audit
            - github.com/asrun-dev/asrun/internal/retry
        proof:
          list-mode: lax
          files: ["${config-path}/internal/proof/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/headline
            - github.com/asrun-dev/asrun/internal/testmatch
            - github.com/asrun-dev/asrun/internal/words
        source:
          list-mode: lax
          files: ["${config-path}/internal/source/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/disk
            - github.com/asrun-dev/asrun/internal/git
            - github.com/asrun-dev/asrun/internal/memfs
            - github.com/asrun-dev/asrun/internal/words
        audit-and-ledger:
          list-mode: lax
          files: ["${config-path}/evidence/audit/**", "${config-path}/ledger/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/evidence/attest
            - github.com/asrun-dev/asrun/internal/retry
        ingest:
          list-mode: lax
          files: ["${config-path}/ingest/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/ingest/
            - github.com/asrun-dev/asrun/internal/ansi
            - github.com/asrun-dev/asrun/internal/headline
            - github.com/asrun-dev/asrun/internal/redact
            - github.com/asrun-dev/asrun/internal/sniff
        notes:
          list-mode: lax
          files: ["${config-path}/internal/notes/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence
            - github.com/asrun-dev/asrun/internal/notes
            - github.com/asrun-dev/asrun/internal/fixed
            - github.com/asrun-dev/asrun/internal/memfs
            - github.com/asrun-dev/asrun/internal/proof
            - github.com/asrun-dev/asrun/internal/selector
            - github.com/asrun-dev/asrun/internal/standing
            - github.com/asrun-dev/asrun/internal/testmatch
            - github.com/asrun-dev/asrun/internal/words
            - github.com/asrun-dev/asrun/internal/yamlfile
        templates:
          list-mode: lax
          files: ["${config-path}/templates/**", "${config-path}/internal/text/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/ansi
            - github.com/asrun-dev/asrun/internal/headline
            - github.com/asrun-dev/asrun/internal/view
            - github.com/asrun-dev/asrun/internal/words
        pages:
          list-mode: lax
          files: ["${config-path}/internal/pages/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence
            - github.com/asrun-dev/asrun/templates
            - github.com/asrun-dev/asrun/internal/diffcontext
            - github.com/asrun-dev/asrun/internal/notes
            - github.com/asrun-dev/asrun/internal/pages
            - github.com/asrun-dev/asrun/internal/proof
            - github.com/asrun-dev/asrun/internal/standing
            - github.com/asrun-dev/asrun/internal/testmatch
            - github.com/asrun-dev/asrun/internal/text
            - github.com/asrun-dev/asrun/internal/view
            - github.com/asrun-dev/asrun/internal/words
        site:
          list-mode: lax
          files: ["${config-path}/site/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence
            - github.com/asrun-dev/asrun/internal/notes
            - github.com/asrun-dev/asrun/internal/pages
        sandbox:
          list-mode: lax
          files: ["${config-path}/internal/sandbox/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/internal/sandbox
            - github.com/asrun-dev/asrun/internal/disk
            - github.com/asrun-dev/asrun/internal/memfs
            - github.com/asrun-dev/asrun/internal/retry
        runner:
          list-mode: lax
          files: ["${config-path}/internal/runner/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/runner
            - github.com/asrun-dev/asrun/internal/sandbox$
            - github.com/asrun-dev/asrun/internal/sandbox/hostenv
            - github.com/asrun-dev/asrun/ingest$
            - github.com/asrun-dev/asrun/internal/ansi
            - github.com/asrun-dev/asrun/internal/disk
            - github.com/asrun-dev/asrun/internal/memfs
            - github.com/asrun-dev/asrun/internal/yamlfile
        agent:
          list-mode: lax
          files: ["${config-path}/internal/agent/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/agent
            - github.com/asrun-dev/asrun/internal/runner
            - github.com/asrun-dev/asrun/internal/sandbox$
            - github.com/asrun-dev/asrun/internal/sandbox/conformance
            - github.com/asrun-dev/asrun/internal/disk/tempfile
            - github.com/asrun-dev/asrun/internal/memfs
        # The use cases, lowest first. Each may import the engines, and the use cases listed.
        fault-and-config:
          list-mode: lax
          files: ["${config-path}/internal/app/{fault,config}/**", "!$test"]
          deny: &use-cases [{pkg: github.com/asrun-dev/asrun/internal/app}, {pkg: github.com/asrun-dev/asrun/internal/dev}]
        project:
          list-mode: lax
          files: ["${config-path}/internal/app/project/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
        keys:
          list-mode: lax
          files: ["${config-path}/internal/app/keys/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
        verify:
          list-mode: lax
          files: ["${config-path}/internal/app/verify/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
        transfer:
          list-mode: lax
          files: ["${config-path}/internal/app/transfer/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/verify
        record:
          list-mode: lax
          files: ["${config-path}/internal/app/record/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/transfer
        sandboxes:
          list-mode: lax
          files: ["${config-path}/internal/app/sandboxes/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
        suite:
          list-mode: lax
          files: ["${config-path}/internal/app/suite/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/record
            - github.com/asrun-dev/asrun/internal/app/sandboxes
        execute:
          list-mode: lax
          files: ["${config-path}/internal/app/execute/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/verify
            - github.com/asrun-dev/asrun/internal/app/record
            - github.com/asrun-dev/asrun/internal/app/sandboxes
            - github.com/asrun-dev/asrun/internal/app/suite
        bisect:
          list-mode: lax
          files: ["${config-path}/internal/app/bisect/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/record
            - github.com/asrun-dev/asrun/internal/app/sandboxes
            - github.com/asrun-dev/asrun/internal/app/suite
            - github.com/asrun-dev/asrun/internal/app/execute
        prove:
          list-mode: lax
          files: ["${config-path}/internal/app/prove/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/record
            - github.com/asrun-dev/asrun/internal/app/sandboxes
            - github.com/asrun-dev/asrun/internal/app/suite
            - github.com/asrun-dev/asrun/internal/app/execute
        check:
          list-mode: lax
          files: ["${config-path}/internal/app/check/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/verify
            - github.com/asrun-dev/asrun/internal/app/suite
            - github.com/asrun-dev/asrun/internal/app/execute
        replay:
          list-mode: lax
          files: ["${config-path}/internal/app/replay/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/verify
            - github.com/asrun-dev/asrun/internal/app/record
            - github.com/asrun-dev/asrun/internal/app/sandboxes
            - github.com/asrun-dev/asrun/internal/app/suite
            - github.com/asrun-dev/asrun/internal/app/execute
            - github.com/asrun-dev/asrun/internal/app/prove
        publish:
          list-mode: lax
          files: ["${config-path}/internal/app/publish/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/verify
            - github.com/asrun-dev/asrun/internal/app/transfer
        stale:
          list-mode: lax
          files: ["${config-path}/internal/app/stale/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/record
            - github.com/asrun-dev/asrun/internal/app/suite
            - github.com/asrun-dev/asrun/internal/app/execute
        changes:
          list-mode: lax
          files: ["${config-path}/internal/app/changes/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/verify
            - github.com/asrun-dev/asrun/internal/app/record
            - github.com/asrun-dev/asrun/internal/app/stale
        modelwork:
          list-mode: lax
          files: ["${config-path}/internal/app/modelwork/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/record
            - github.com/asrun-dev/asrun/internal/app/execute
            - github.com/asrun-dev/asrun/internal/app/sandboxes
            - github.com/asrun-dev/asrun/internal/app/suite
        setup:
          list-mode: lax
          files: ["${config-path}/internal/app/setup/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/execute
            - github.com/asrun-dev/asrun/internal/app/suite
        doctor:
          list-mode: lax
          files: ["${config-path}/internal/app/doctor/**", "!$test"]
          deny: *use-cases
          allow:
            - github.com/asrun-dev/asrun/internal/app/fault
            - github.com/asrun-dev/asrun/internal/app/config
            - github.com/asrun-dev/asrun/internal/app/project
            - github.com/asrun-dev/asrun/internal/app/keys
            - github.com/asrun-dev/asrun/internal/app/sandboxes
        api:
          list-mode: lax
          files: ["${config-path}/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/app
        cmd:
          list-mode: lax
          files: ["${config-path}/cmd/**", "!$test"]
          deny: *ours
          allow:
            - github.com/asrun-dev/asrun$
            - github.com/asrun-dev/asrun/cmd/asrun/internal
            - github.com/asrun-dev/asrun/evidence
            - github.com/asrun-dev/asrun/internal/app
            - github.com/asrun-dev/asrun/internal/ansi
            - github.com/asrun-dev/asrun/internal/notes$
            - github.com/asrun-dev/asrun/internal/sandbox
            - github.com/asrun-dev/asrun/internal/headline
            - github.com/asrun-dev/asrun/internal/proof
            - github.com/asrun-dev/asrun/internal/selector
            - github.com/asrun-dev/asrun/internal/standing
            - github.com/asrun-dev/asrun/internal/words
  exclusions:
    generated: strict
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
