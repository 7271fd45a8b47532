version: 2
project_name: errand

before:
  hooks:
    - sh packaging/completions.sh
    - sh -c "go run ./extension/zip {{.Version}} > bin/errand-extension.zip"

builds:
  - main: ./cmd/errand
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: -s -w -X github.com/errand/errand/internal/cli.release=v{{.Version}}
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, docs/**/*, docs/*.md, {src: bin/completions/*, dst: completions}]

nfpms:
  - formats: [deb]
    section: web
    maintainer: The errand maintainers <maintainers@users.noreply.errand.example>
    homepage: https://github.com/errand/errand
    description: A browser agent that shows the evidence that its job is done
    license: MIT
    dependencies: [ca-certificates]
    recommends: [chromium | google-chrome-stable | microsoft-edge-stable | brave-browser]
    contents:
      - {src: packaging/errand.service, dst: /usr/lib/systemd/system/errand.service}
      - {src: packaging/errand.sysusers, dst: /usr/lib/sysusers.d/errand.conf}
      - {src: bin/completions/errand.bash, dst: /usr/share/bash-completion/completions/errand}
      - {src: bin/completions/errand.zsh, dst: /usr/share/zsh/vendor-completions/_errand}
      - {src: bin/completions/errand.fish, dst: /usr/share/fish/vendor_completions.d/errand.fish}
      - {src: LICENSE, dst: /usr/share/doc/errand/copyright}
      - {src: docs, dst: /usr/share/doc/errand/docs, type: tree}

release:
  extra_files: [{glob: bin/errand-extension.zip}]

changelog:
  disable: true
