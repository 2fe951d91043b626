# A Secret, because the config file may hold passwords.
apiVersion: v1
kind: Secret
{{ include "lagwatch.metadata" (dict "root" . "suffix" "config") }}
data:
  lagwatch.yml: {{ include "lagwatch.config" . | b64enc | quote }}
{{- with .Values.secrets }}
---
apiVersion: v1
kind: Secret
{{ include "lagwatch.metadata" (dict "root" $ "suffix" "secrets") }}
data:
  {{- range $name, $content := . }}
  {{ quote $name }}: {{ b64enc $content | quote }}
  {{- end }}
{{- end }}
