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
      # Which of our packages each package may import. Tests may import any.
      rules:
        evidence:
          list-mode: lax
          files: ["${config-path}/evidence/*.go", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
        attest:
          list-mode: lax
          files: ["${config-path}/evidence/attest/*.go", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
        archive:
          list-mode: lax
          files: ["${config-path}/evidence/archive/*.go", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/disk/tempfile
        audit:
          list-mode: lax
          files: ["${config-path}/evidence/audit/*.go", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/evidence/attest$
        compare:
          list-mode: lax
          files: ["${config-path}/evidence/compare/*.go", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
        ingest:
          list-mode: lax
          files: ["${config-path}/ingest/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/ingest/
        ledger:
          list-mode: lax
          files: ["${config-path}/ledger/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/evidence/attest$
        site:
          list-mode: lax
          files: ["${config-path}/site/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence
            - github.com/asrun-dev/asrun/site/
            - github.com/asrun-dev/asrun/templates
            - github.com/asrun-dev/asrun/internal/yamlfile
            - github.com/asrun-dev/asrun/internal/view
        templates:
          list-mode: lax
          files: ["${config-path}/templates/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/view
        view:
          list-mode: lax
          files: ["${config-path}/internal/view/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
        sandbox:
          list-mode: lax
          files: ["${config-path}/internal/sandbox/**", "!**/sandboxtest/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/internal/sandbox
        runner:
          list-mode: lax
          files: ["${config-path}/internal/runner/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/sandbox
            - github.com/asrun-dev/asrun/internal/runner/
            - github.com/asrun-dev/asrun/internal/yamlfile
        agent:
          list-mode: lax
          files: ["${config-path}/internal/agent/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
            - github.com/asrun-dev/asrun/internal/agent/
            - github.com/asrun-dev/asrun/internal/runner
            - github.com/asrun-dev/asrun/internal/sandbox
        git:
          list-mode: lax
          files: ["${config-path}/internal/git/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/evidence$
        cmd:
          list-mode: lax
          files: ["${config-path}/cmd/**", "!$test"]
          deny: [{pkg: github.com/asrun-dev/asrun}]
          allow:
            - github.com/asrun-dev/asrun/cmd/
            - github.com/asrun-dev/asrun/evidence
            - github.com/asrun-dev/asrun/internal/project
            - github.com/asrun-dev/asrun/internal/sandbox
  exclusions:
    generated: strict
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
