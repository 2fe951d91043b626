version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      # Each folder may import, of our own packages, only those that it allows. Tests are free.
      rules:
        checkpoint:
          list-mode: lax
          files: ["${config-path}/checkpoint/**", "!$test"]
          deny: &ours [{pkg: github.com/lagwatch/lagwatch, desc: "imports go one way; see CONTRIBUTING.md"}]
        lag:
          list-mode: lax
          files: ["${config-path}/lag/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
          deny: &oursAndIO
            - {pkg: github.com/lagwatch/lagwatch, desc: "imports go one way; see CONTRIBUTING.md"}
            - {pkg: os, desc: "measuring and judging do no I/O"}
            - {pkg: net/http, desc: "measuring and judging do no I/O"}
            - {pkg: log, desc: "measuring and judging do no I/O"}
        alerts:
          list-mode: lax
          files: ["${config-path}/alerts/*.go", "${config-path}/alerts/words/**", "${config-path}/alerts/baseline/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts$
            - github.com/lagwatch/lagwatch/alerts/words
          deny: *oursAndIO
        signal:
          list-mode: lax
          files: ["${config-path}/alerts/signal/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts$
            - github.com/lagwatch/lagwatch/alerts/words
            - github.com/lagwatch/lagwatch/alerts/baseline
          deny: *oursAndIO
        cause:
          list-mode: lax
          files: ["${config-path}/alerts/cause/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts$
            - github.com/lagwatch/lagwatch/alerts/words
            - github.com/lagwatch/lagwatch/alerts/baseline
            - github.com/lagwatch/lagwatch/alerts/signal
          deny: *oursAndIO
        judge:
          list-mode: lax
          files: ["${config-path}/alerts/judge/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts$
            - github.com/lagwatch/lagwatch/alerts/words
            - github.com/lagwatch/lagwatch/alerts/baseline
            - github.com/lagwatch/lagwatch/alerts/signal
            - github.com/lagwatch/lagwatch/alerts/cause
          deny: *oursAndIO
        incident:
          list-mode: lax
          files: ["${config-path}/alerts/incident/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts
          deny: *oursAndIO
        collector:
          list-mode: lax
          files: ["${config-path}/collector/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts
            - github.com/lagwatch/lagwatch/collector
          deny: *ours
        source:
          list-mode: lax
          files: ["${config-path}/internal/source/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/internal/source
          deny: *ours
        store:
          list-mode: lax
          files: ["${config-path}/internal/store/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts
          deny: *ours
        report:
          list-mode: lax
          files: ["${config-path}/internal/report/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts
            - github.com/lagwatch/lagwatch/collector
            - github.com/lagwatch/lagwatch/internal/report
          deny: *ours
        web:
          list-mode: lax
          files: ["${config-path}/internal/web/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/alerts
            - github.com/lagwatch/lagwatch/collector
            - github.com/lagwatch/lagwatch/internal/report
            - github.com/lagwatch/lagwatch/docs
          deny: *ours
        compat:
          list-mode: lax
          files: ["${config-path}/internal/compat/**", "!$test"]
          allow:
            - github.com/lagwatch/lagwatch/lag
            - github.com/lagwatch/lagwatch/collector
          deny: *ours
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # the error of Close, Remove or a print

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
