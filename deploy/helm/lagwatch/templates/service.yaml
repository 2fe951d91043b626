apiVersion: v1
kind: Service
{{ include "lagwatch.metadata" (dict "root" .) }}
spec:
  # Each pod is scraped by its own address, ready or not: lagwatch_up 0 is what raises the page.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "lagwatch.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ int .Values.port }}, targetPort: http}
