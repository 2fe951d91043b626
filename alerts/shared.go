package alerts

// The causes that several groups can share, beside CauseOpenTransaction. Each has a section in the runbook.
const (
	CauseUnderMinISR      Cause = "under_min_isr"
	CausePartitionOffline Cause = "partition_offline"
	CauseCommitsRefused   Cause = "commits_refused"
	CauseSlowBroker       Cause = "slow_broker"
	CauseTrafficSurge     Cause = "traffic_surge"
	CauseStalledTogether  Cause = "stalled_together"
)

// BrokerFault is a partition that the group needs, and that is offline or has too few replicas in sync.
// It has no alert of its own: KafkaIncident speaks for it. Its value is the number of such partitions.
const BrokerFault Signal = "broker_fault"
