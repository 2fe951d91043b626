{{/* The selector and the pod template of a workload. Takes root, and optionally shard and more labels as selector. */}}
{{- define "lagwatch.pods" -}}
{{- $values := .root.Values }}
{{- $selector := merge (include "lagwatch.selector" .root | fromYaml) (.selector | default dict) }}
{{- $checksum := dict "checksum/config" (include "lagwatch.config" .root | sha256sum) -}}
selector:
  matchLabels: {{- toYaml $selector | nindent 4 }}
template:
  metadata:
    labels: {{- merge $selector $values.podLabels | toYaml | nindent 6 }}
    annotations: {{- merge $checksum $values.podAnnotations | toYaml | nindent 6 }}
  spec: {{- mergeOverwrite (include "lagwatch.podSpec" . | fromYaml) $values.podSpec | toYaml | nindent 4 }}
{{- end }}

{{- define "lagwatch.podSpec" -}}
{{- $shard := .shard }}
{{- with .root }}
{{- $name := include "lagwatch.name" . -}}
serviceAccountName: {{ $name }}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  {{- /* An emptyDir is open to all, but a new claim belongs to root. */}}
  {{- if .Values.state.persistent }}
  fsGroup: 65534
  {{- end }}
  seccompProfile: {type: RuntimeDefault}
containers:
  - name: lagwatch
    image: {{ required "set image: none is published, so build the Dockerfile and push it" .Values.image | quote }}
    args:
      - --web.listen-address=:{{ int .Values.port }}
      - --config.file=/etc/lagwatch/config/lagwatch.yml
      - --state.file=/var/lib/lagwatch/state.gz
      {{- with $shard }}
      - --shard={{ . }}
      {{- end }}
      {{- range .Values.servers }}
      - {{ print "--kafka.server=" . | quote }}
      {{- end }}
      {{- range .Values.args }}
      - {{ quote . }}
      {{- end }}
    {{- with .Values.env }}
    env: {{- toYaml . | nindent 6 }}
    {{- end }}
    ports:
      - {name: http, containerPort: {{ int .Values.port }}}
    {{- /* The kubelet has no password or client certificate for a secured web port. */}}
    {{- $secured := regexMatch `(?m)^--(web\.config\.file|server\.tls\.enabled)` (join "\n" .Values.args) }}
    {{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/-/ready" }}
    {{ $probe }}:
      {{- if $secured }}
      tcpSocket: {port: http}
      {{- else }}
      httpGet: {port: http, path: {{ $path }}}
      {{- end }}
      timeoutSeconds: 5
    {{- end }}
    resources: {{ toJson .Values.resources }}
    securityContext:
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
    {{- /* Whole folders, since a file mounted by subPath never sees a rotation. */}}
    volumeMounts:
      - {name: config, mountPath: /etc/lagwatch/config, readOnly: true}
      - {name: state, mountPath: /var/lib/lagwatch}
      {{- if .Values.secrets }}
      - {name: secrets, mountPath: /etc/lagwatch/secrets, readOnly: true}
      {{- end }}
      {{- range $i, $secret := .Values.existingSecrets }}
      - {name: existing-{{ $i }}, mountPath: {{ print "/etc/lagwatch/existing-secrets/" $secret | quote }}, readOnly: true}
      {{- end }}
      {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 6 }}{{ end }}
volumes:
  - {name: config, secret: {secretName: {{ $name }}-config}}
  {{- if not .Values.state.persistent }}
  - {name: state, emptyDir: {}}
  {{- end }}
  {{- if .Values.secrets }}
  - {name: secrets, secret: {secretName: {{ $name }}-secrets}}
  {{- end }}
  {{- range $i, $secret := .Values.existingSecrets }}
  - {name: existing-{{ $i }}, secret: {secretName: {{ quote $secret }}}}
  {{- end }}
  {{- with .Values.extraVolumes }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
{{- end }}
