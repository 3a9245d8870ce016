# Static archives and packages for Linux, macOS and Windows. See docs/packages.md.
version: 2
project_name: pacfetch

before:
  hooks:
    - bash .ci/release-files

builds:
  - env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X pacfetch/internal/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: bash .ci/packages "{{ .Path }}" {{ .Os }} {{ .Arch }} {{ .Version }}

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*.md
      - CHANGELOG.md
      - docs/*.md
      - skills/pacfetch/SKILL.md
      - src: .release/NOTICES
        strip_parent: true
      - src: .release/completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: checksums.txt

# The project has no hosting to publish to: the archives and packages stay in dist/.
release:
  disable: true
changelog:
  disable: true
