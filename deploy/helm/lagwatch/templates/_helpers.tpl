{{/* Short enough that a StatefulSet's suffixes still fit in a label, and valid as a Service's name. */}}
{{- define "lagwatch.name" -}}
{{ ternary .Release.Name (print .Release.Name "-lagwatch") (contains "lagwatch" .Release.Name) | replace "." "-" | trunc 48 | trimSuffix "-" }}
{{- end }}

{{- define "lagwatch.selector" -}}
app.kubernetes.io/name: lagwatch
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* Takes root, and optionally suffix, labels and annotations. */}}
{{- define "lagwatch.metadata" -}}
{{- $labels := include "lagwatch.selector" .root | fromYaml }}
{{- $_ := set $labels "app.kubernetes.io/managed-by" .root.Release.Service -}}
metadata:
  name: {{ include "lagwatch.name" .root }}{{ with .suffix }}-{{ . }}{{ end }}
  namespace: {{ quote .root.Release.Namespace }}
  labels: {{- merge $labels (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "lagwatch.config" -}}
{{ ternary .Values.config (.Values.config | default dict | toYaml) (kindIs "string" .Values.config) }}
{{- end }}

{{/* Refuses values that could not work, or that would show a password to whoever may list pods. */}}
{{- define "lagwatch.validate" -}}
{{- $owned := dict
  "--sasl.password" "put the password in secrets or existingSecrets, and pass --sasl.password-file"
  "--config.file" "set config"
  "--shard" "set shards"
  "--state.file" "set state"
  "--web.listen-address" "set port" }}
{{- $watched := or .Values.servers (get (include "lagwatch.config" . | fromYaml) "clusters") }}
{{- range .Values.args }}
  {{- $flag := regexFind "^[^= ]*" . }}
  {{- with get $owned $flag }}{{ fail (printf "args cannot hold %s: %s" $flag .) }}{{ end }}
  {{- if has $flag (list "--kafka.server" "--datahub.url") }}{{ $watched = true }}{{ end }}
{{- end }}
{{- if not $watched }}
  {{- fail "nothing to watch: set servers, list clusters in config, or pass --datahub.url in args" }}
{{- end }}
{{- end }}
