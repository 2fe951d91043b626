package lag

import "testing"

// The partitions were computed by Java's String.hashCode.
func TestShardsFollowKafkasPartitioner(t *testing.T) {
	for group, partition := range map[string]int{"my-group": 12, "console-consumer-1": 24, "polygenelubricants": 0, "grüppe-😀": 14} {
		if got := javaHash(group) % 50; got != partition {
			t.Errorf("%s commits to partition %d, want %d", group, got, partition)
		}
		for index := range 3 {
			if got := (Shard{index, 3}).HasGroup(group, 50); got != (partition%3 == index) {
				t.Errorf("shard %d of 3 has %s: %v", index, group, got)
			}
		}
	}
}
