version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    rules:
      # A daemon has these only to implement the sealed interface.
      - linters: [unused]
        text: "(field|type|func) (sealed|opener|opener.Open) is unused"
      # The contract's faulty files are misspelt on purpose.
      - linters: [misspell]
        path: internal/contract/daemons_test.go
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
