version: "2"

run:
  timeout: 15m
  allow-serial-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - lll
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - unconvert
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    errorlint:
      errorf: false # %v is how a cause is kept out of the chain
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks: [all, -QF*, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022] # the default, less the editor's quick fixes
  exclusions:
    rules:
      # A test's table reads best with one case a line.
      - linters: [lll]
        path: _test\.go$|(^|/)internal/test/
      # A struct tag cannot be folded.
      - linters: [lll]
        source: 'jsonschema:"'
      # Closing what was only read, and removing temporary files.
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|os\.Remove|os\.RemoveAll)` is not checked'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
