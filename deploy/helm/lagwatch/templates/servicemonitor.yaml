{{- if .Values.serviceMonitor.enabled }}
{{- $endpoint := merge (dict "port" "http") (.Values.serviceMonitor.endpoint | default dict) }}
{{- with .Values.serviceMonitor.statusURL }}
{{- $label := dict "action" "replace" "targetLabel" "lagwatch_url" "replacement" (trimSuffix "/" .) }}
{{- $_ := set $endpoint "relabelings" (append ($endpoint.relabelings | default list) $label) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "lagwatch.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
# It copies no pod label: the rules need replicas and shards to differ in instance and pod alone.
spec:
  selector:
    matchLabels: {{- include "lagwatch.selector" . | nindent 6 }}
  endpoints: {{- list $endpoint | toYaml | nindent 4 }}
{{- end }}
