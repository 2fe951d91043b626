{{- if .Values.prometheusRule.enabled }}
{{- range list "alerts" "recording" }}
{{- $rules := $.Files.Get (printf "files/%s.yml" .) | fromYaml }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "lagwatch.metadata" (dict "root" $ "suffix" . "labels" $.Values.prometheusRule.labels) }}
spec:
  groups: {{- required "files/ must hold links to rules/: check out with symbolic links on" $rules.groups | toYaml | nindent 4 }}
{{- end }}
{{- end }}
