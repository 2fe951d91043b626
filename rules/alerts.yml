# Generated from rules/generate by `go generate ./rules`.
#
# Load this file unchanged. lagwatch decides what is an alert, when it begins and when it ends; these
# rules select it and give it a name. They need Prometheus 2.42 or later, and neither recording.yml
# nor a particular job name.
#
# "topk without" merges lagwatch's replicas. A label that is set to "" is dropped once the annotations
# have read it, so an alert stays the same one when its words change.
groups:
  # Prometheus parses each label and annotation of each active alert again at every evaluation.
  # That is most of its work when many groups page, and why these groups run only once a minute.
  - name: lagwatch-consumers
    interval: 1m
    rules:
      # A replica is outranked by one that reaches Kafka and has watched for longer. Adding lagwatch_up
      # breaks a tie in favour of the one that reaches Kafka, and the 2m let a replica restart.
      - record: replica:lagwatch_watched_seconds:outranked
        expr: |
          last_over_time(lagwatch_watched_seconds[2m]) + max_over_time(lagwatch_up[2m])
          < ignoring (instance, pod) group_left ()
          max without (instance, pod) ((last_over_time(lagwatch_watched_seconds[2m]) + 1) * max_over_time(lagwatch_up[2m]))

      # The alerts that count. Those of a shared incident's groups do not: it has one for each team.
      - record: replica:lagwatch_alert:open
        expr: |
          (kafka_consumergroup_alert{shared=""} or kafka_incident_alert)
          # An outranked replica is overruled about the groups that a better one has.
          unless (
            (kafka_consumergroup_alert{shared=""} or kafka_incident_alert)
            and on (job, instance, kafka_cluster) replica:lagwatch_watched_seconds:outranked
            and on (job, kafka_cluster, consumergroup, topic) (
              (last_over_time(kafka_consumergroup_max_alert_level[2m]) or lagwatch_up)
              unless on (job, instance, kafka_cluster) replica:lagwatch_watched_seconds:outranked
            )
          )
          # An alert that nobody raises any more stands for up to an hour, ...
          or ignoring (instance, pod, incident, cause, partition, summary, advice, runbook_url) (
            replica:lagwatch_alert:open
            # ... while no replica that reaches Kafka has watched for as long as its own had, ...
            and on (job, instance, kafka_cluster) (
              max_over_time(lagwatch_watched_seconds[1h])
              unless max_over_time(lagwatch_watched_seconds[1h])
                <= ignoring (instance, pod) group_left () max without (instance, pod) (lagwatch_watched_seconds and lagwatch_up == 1)
            )
            # ... unless its own has just ended it, and not by losing its state.
            unless (
              (last_over_time(kafka_consumergroup_alert{shared=""}[2m]) or last_over_time(kafka_incident_alert[2m]))
              and on (job, instance, kafka_cluster) (lagwatch_up == 1 and resets(lagwatch_watched_seconds[2m]) == 0)
            )
          )

      - alert: KafkaIncident
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, subject, shard) (
            replica:lagwatch_alert:open{signal="", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaincident{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/

      - alert: KafkaConsumerLag
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="lag", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerlag{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerLagSeconds
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="lag_seconds", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerlagseconds{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerCheckpointOverdue
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="checkpoint_overdue", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumercheckpointoverdue{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerFallingBehind
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="falling_behind", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerfallingbehind{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerRecordsLost
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="records_lost", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerrecordslost{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerNearRetention
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="retention_near", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumernearretention{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerGroupMissing
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="group_missing", level="page"}))
          unless on (job, namespace, kafka_cluster, consumergroup) kafka_consumergroup_present == 1
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumergroupmissing{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/

      - alert: KafkaTopicSilent
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="topic_silent", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkatopicsilent{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerOffsetsReset
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="offsets_reset", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumeroffsetsreset{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaPipelineLate
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="end_to_end", level="page"}))
        labels: {severity: critical, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkapipelinelate{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      # One alert for the cluster, since a single dead broker can touch every group. Every replica that
      # has the group must lack some partition. It stands in this group because it reads a series of each.
      - alert: LagwatchPartitionsUnmeasured
        expr: |
          count without (consumergroup) (
            group without (topic) (
              count without (instance, pod) (kafka_consumergroup_unmeasured_partitions > 0 and kafka_consumergroup_max_alert_level == 2)
              == count without (instance, pod) (kafka_consumergroup_max_alert_level == 2)
            )
          )
          unless on (job, namespace, kafka_cluster) kafka_incident_groups{level="page", cause=~"under_min_isr|partition_offline|commits_refused|slow_broker"}
        for: 3m
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            lagwatch cannot read the offsets of some partitions for {{ printf "%.0f" $value }} of the groups
            on {{ $labels.kafka_cluster }}, so lag there goes unseen.
          runbook_url: >-
            {{ $of := printf "job=%q,kafka_cluster=%q" $labels.job $labels.kafka_cluster -}}
            {{ with printf "lagwatch_up{%s,namespace=%q} or on () lagwatch_up{%[1]s}" $of $labels.namespace | query | sortByLabel "instance" -}}
            {{ or $labels.lagwatch_url (first . | label "instance" | print "http://") }}{{ end }}/runbook#lagwatchpartitionsunmeasured
          status_url: >-
            {{ $of := printf "job=%q,kafka_cluster=%q" $labels.job $labels.kafka_cluster -}}
            {{ with printf "lagwatch_up{%s,namespace=%q} or on () lagwatch_up{%[1]s}" $of $labels.namespace | query | sortByLabel "instance" -}}
            {{ or $labels.lagwatch_url (first . | label "instance" | print "http://") }}{{ end }}/

  # A group of their own, since Mimir takes 20 rules to a group.
  - name: lagwatch-warnings
    interval: 1m
    rules:
      - alert: KafkaIncident
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, subject, shard) (
            replica:lagwatch_alert:open{signal="", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaincident{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/

      - alert: KafkaConsumerLag
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="lag", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerlag{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerLagSeconds
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="lag_seconds", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerlagseconds{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerCheckpointOverdue
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="checkpoint_overdue", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumercheckpointoverdue{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerFallingBehind
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="falling_behind", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerfallingbehind{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerRecordsLost
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="records_lost", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerrecordslost{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerNearRetention
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="retention_near", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumernearretention{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerGroupMissing
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="group_missing", level="warn"}))
          unless on (job, namespace, kafka_cluster, consumergroup) kafka_consumergroup_present == 1
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumergroupmissing{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/

      - alert: KafkaTopicSilent
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="topic_silent", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkatopicsilent{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerOffsetsReset
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="offsets_reset", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumeroffsetsreset{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaPipelineLate
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="end_to_end", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkapipelinelate{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerCommitPastEnd
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="commit_ahead", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumercommitpastend{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerOffsetsExpiring
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident, topic) (
            replica:lagwatch_alert:open{signal="offsets_expiring", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumeroffsetsexpiring{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      - alert: KafkaConsumerRebalanceStorm
        expr: |
          topk without (instance, summary, advice, runbook_url) (1, max without (pod, signal, level, cause, partition, incident) (
            replica:lagwatch_alert:open{signal="rebalance_storm", level="warn"}))
        labels: {severity: warning, instance: "", summary: "", advice: "", runbook_url: ""}
        annotations:
          summary: '{{ $labels.summary }}'
          description: '{{ or $labels.advice "See the runbook." }}'
          runbook_url: >-
            {{ with $labels.runbook_url }}{{ . }}{{ else -}}
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkaconsumerrebalancestorm{{ end }}
          status_url: >-
            {{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/group?cluster={{ urlquery $labels.kafka_cluster }}&group={{ urlquery $labels.consumergroup }}

      # One alert for the topic, however many groups are held back.
      - alert: KafkaTopicTransactionOpen
        expr: |
          topk without (instance, partition) (1, max without (pod, signal, level, cause, incident, consumergroup, summary, advice, runbook_url) (
            replica:lagwatch_alert:open{signal="transaction_open"}))
        labels: {severity: warning, instance: "", partition: ""}
        annotations:
          summary: >-
            An open transaction has held back read_committed consumers
            of partition {{ $labels.partition }} of {{ $labels.topic }} for {{ humanizeDuration $value }}.
          description: Find its producer with kafka-transactions find-hanging. Restarting the consumers will not help.
          runbook_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#kafkatopictransactionopen'
          status_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/'

  # lagwatch is blind.
  - name: lagwatch-blind
    rules:
      # A target is known as lagwatch by what it served before. It is down if it has left service
      # discovery or fails its scrapes, and no replica answers. The first match is on few labels,
      # so that a rollout which changes the others is not taken for a loss.
      # There is no runbook_url, because lagwatch serves the runbook.
      - alert: LagwatchDown
        expr: |
          (
            group without (instance, pod, shard) (
              (
                last_over_time(lagwatch_up[1h])
                unless on (job, namespace, kafka_cluster) lagwatch_up
                unless on (job, instance) lagwatch_up
              )
              or (last_over_time(lagwatch_up[1d]) and on (job, instance) up == 0)
            )
            unless group without (instance, pod, shard) (lagwatch_up)
          )
          or on () absent(lagwatch_up)
        for: 2m
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            Prometheus reaches no lagwatch{{ with $labels.kafka_cluster }} for {{ . }}{{ end }},
            so no consumer alert can fire.
          description: >-
            Read the scrape error on Prometheus's Targets page, then lagwatch's log.
            A bad config stops it at start-up, and a large cluster can exceed its memory limit.

      - alert: LagwatchKafkaUnreachable
        expr: topk without (instance, pod) (1, lagwatch_up) == 0
        for: 2m
        keep_firing_for: 5m
        labels: &any_replica {severity: critical, instance: "", pod: ""}
        annotations:
          summary: lagwatch cannot reach {{ $labels.kafka_cluster }}, so no consumer alert can fire.
          runbook_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#lagwatchkafkaunreachable'
          status_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/'

      # The age is taken at the scrape, so a long scrape interval does not count. 30s allows for clock skew.
      - alert: LagwatchStale
        expr: |
          bottomk without (instance, pod) (1,
            timestamp(lagwatch_last_success_timestamp_seconds) - lagwatch_last_success_timestamp_seconds
          )
          > ignoring (instance, pod) group_left () max without (instance, pod) (lagwatch_stale_after_seconds) + 30
          and ignoring (instance, pod) lagwatch_up == 1
        for: 2m
        keep_firing_for: 5m
        labels: *any_replica
        annotations:
          summary: lagwatch last measured {{ $labels.kafka_cluster }} {{ humanizeDuration $value }} ago, so its gauges are out of date.
          runbook_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#lagwatchstale'
          status_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/'

      # Counted for each value of "shards": while N changes, one complete set is enough and a mix is not.
      - alert: LagwatchShardMissing
        expr: |
          min without (shards) (
            max without (instance, pod, shard) (lagwatch_shard_info * ignoring (shard, shards) group_left lagwatch_shards)
            - count without (shard) (group without (instance, pod) (lagwatch_shard_info))
          ) > 0
        for: 3m
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $of := "" }}{{ range $k, $v := $labels }}{{ $of = printf "%s%s=%q," $of $k $v }}{{ end -}}
            lagwatch lacks {{ $value }} of its shards for {{ $labels.kafka_cluster }}, so their groups are not watched. Present:
            {{- range printf "group by (shard, shards) (lagwatch_shard_info{%s})" $of | query | sortByLabel "shard" }}
            {{ .Labels.shard }}/{{ .Labels.shards }}{{ end }}.
          runbook_url: >-
            {{ $of := printf "job=%q,kafka_cluster=%q" $labels.job $labels.kafka_cluster -}}
            {{ with printf "lagwatch_up{%s,namespace=%q} or on () lagwatch_up{%[1]s}" $of $labels.namespace | query | sortByLabel "instance" -}}
            {{ or $labels.lagwatch_url (first . | label "instance" | print "http://") }}{{ end }}/runbook#lagwatchshardmissing

      # Only a replica that reaches Kafka can vouch for the groups. A group of an unsupported kind,
      # or one that an ACL hides and the config does not name, is a standing limit and no fault.
      - alert: LagwatchGroupsUnmeasured
        expr: |
          bottomk without (instance, pod) (1,
            lagwatch_unmeasured_groups{reason!="unsupported", reason!="denied"} and on (job, instance, kafka_cluster) lagwatch_up == 1
          ) > 0
          unless on (job, namespace, kafka_cluster, reason)
          label_replace(kafka_incident_groups{level="page", cause=~"under_min_isr|partition_offline|commits_refused|slow_broker"}, "reason", "error", "", "")
        for: 3m
        keep_firing_for: 5m
        labels: *any_replica
        annotations:
          summary: >-
            lagwatch leaves out {{ printf "%.0f" $value }} of the groups on {{ $labels.kafka_cluster }}:
            {{ if eq $labels.reason "series_cap" }}they do not fit under --collect.max-series{{ else }}it cannot read their commits{{ end }}.
          runbook_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#lagwatchgroupsunmeasured'
          status_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/'

      - alert: LagwatchGroupListIncomplete
        expr: |
          topk without (instance, pod) (1, lagwatch_group_listing_complete and on (job, instance, kafka_cluster) lagwatch_up == 1) == 0
          unless on (job, namespace, kafka_cluster) kafka_incident_groups{level="page", cause=~"under_min_isr|partition_offline|commits_refused|slow_broker"}
        for: 3m
        keep_firing_for: 5m
        labels: *any_replica
        annotations:
          summary: A broker of {{ $labels.kafka_cluster }} does not list its groups, so some may not be watched.
          runbook_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/runbook#lagwatchgrouplistincomplete'
          status_url: '{{ or $labels.lagwatch_url (print "http://" $labels.instance) }}/'
