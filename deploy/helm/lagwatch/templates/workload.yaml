{{- include "lagwatch.validate" . }}
{{- $shards := int .Values.shards }}
{{- $state := .Values.state }}
{{- /* A shard's replicas share one workload, so that Kubernetes replaces them one at a time. */}}
{{- range $shard := until $shards }}
{{- $workload := dict "root" $ }}
{{- if gt $shards 1 }}
  {{- $workload = dict "root" $ "suffix" (print "s" $shard) "selector" (dict "lagwatch-shard" (toString $shard)) "shard" (print $shard "/" $shards) }}
{{- else if $state.persistent }}
  {{- /* Installed releases have their claim under this name, and a selector cannot be changed. */}}
  {{- $workload = dict "root" $ "suffix" "r0" "selector" (dict "lagwatch-replica" "0") }}
{{- end }}
---
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" $state.persistent }}
{{ include "lagwatch.metadata" $workload }}
spec:
  replicas: {{ int $.Values.replicas }}
  {{- include "lagwatch.pods" $workload | nindent 2 }}
  {{- if $state.persistent }}
  serviceName: {{ include "lagwatch.name" $ }}
  # A replica that cannot reach Kafka must not keep the next from starting.
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ quote $state.size }}}}
        {{- with $state.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- else }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- end }}
{{- end }}
