{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "lagwatch.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
# It copies no pod label: the rules need replicas and shards to differ in instance and pod alone.
spec:
  selector:
    matchLabels: {{- include "lagwatch.selector" . | nindent 6 }}
  endpoints:
    - {{- merge (dict "port" "http") (.Values.serviceMonitor.endpoint | default dict) | toYaml | nindent 6 }}
{{- end }}
