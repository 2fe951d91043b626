version: 2
project_name: lagwatch

# On a tag, the tag. Otherwise a version that grows with time, so that dpkg sees each build as an upgrade.
snapshot:
  version_template: >-
    {{ if eq .Summary .Tag }}{{ .Version }}
    {{- else }}{{ incpatch .Version }}-dev.{{ .Now.UTC.Format "20060102150405" }}{{ end }}

builds:
  - targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    # The revision is Go's own stamp: goreleaser knows no commit in a clone that has no remote.
    flags: [-trimpath, -buildvcs=auto]
    ldflags:
      - -s -w
      - -X github.com/prometheus/common/version.Version={{ .Version }}
      - -X github.com/prometheus/common/version.BuildDate={{ .Date }}

archives:
  - wrap_in_directory: true
    files: [LICENSE, README.md, CHANGELOG.md, docs/*.md, docs/images/*, rules/*.yml, rules/examples/*.yml, dashboards/*.json]

nfpms:
  - formats: [deb]
    description: Prometheus exporter for Kafka consumer lag and checkpoint age
    maintainer: The lagwatch authors
    license: Apache-2.0
    section: net
    dependencies: [passwd, procps] # useradd, kill
    recommends: [ca-certificates]
    scripts:
      preinstall: deploy/debian/preinst
      postinstall: deploy/debian/postinst
      preremove: deploy/debian/prerm
      postremove: deploy/debian/postrm
    contents:
      - {src: deploy/debian/lagwatch.service, dst: /lib/systemd/system/lagwatch.service}
      - {src: deploy/debian/default, dst: /etc/default/lagwatch, type: config}
      - {dst: /etc/lagwatch, type: dir, file_info: {group: lagwatch, mode: 0750}}
      - {src: deploy/debian/lagwatch.yml, dst: /etc/lagwatch/lagwatch.yml, type: config}
      - {src: rules/*.yml, dst: /usr/share/lagwatch/rules/}
      - {src: rules/examples/*.yml, dst: /usr/share/lagwatch/rules/examples/}
      - {src: dashboards/*.json, dst: /usr/share/lagwatch/dashboards/}
      - {src: docs/*.md, dst: /usr/share/doc/lagwatch/}
      - {src: docs/images/*, dst: /usr/share/doc/lagwatch/images/}
      - {src: CHANGELOG.md, dst: /usr/share/doc/lagwatch/CHANGELOG.md}
      - {src: LICENSE, dst: /usr/share/doc/lagwatch/copyright}

checksum:
  name_template: checksums.txt

release:
  disable: true
