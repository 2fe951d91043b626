apiVersion: v1
kind: ServiceAccount
{{ include "lagwatch.metadata" (dict "root" . "annotations" .Values.serviceAccount.annotations) }}
