{{- if .Values.dashboards.enabled }}
{{- range $path, $content := .Files.Glob "files/*.json" }}
{{- $name := base $path | trimSuffix ".json" }}
---
apiVersion: v1
kind: ConfigMap
{{ include "lagwatch.metadata" (dict "root" $ "suffix" (print "dashboard-" $name) "labels" $.Values.dashboards.labels "annotations" $.Values.dashboards.annotations) }}
# The sidecar writes every dashboard to one folder, hence the prefix.
data: {{- dict (printf "lagwatch-%s.json" $name) (toString $content) | toYaml | nindent 2 }}
{{- end }}
{{- end }}
