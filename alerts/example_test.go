package alerts_test

import (
	"fmt"
	"regexp"

	"github.com/lagwatch/lagwatch/alerts"
)

func ExampleThreshold_Judge() {
	lag := alerts.Threshold[int64]{Warn: 100, Page: 1000}
	fmt.Println(lag.Judge(99, 99), lag.Judge(0, 100), lag.Judge(100, 1000))
	// Output: ok warn page
}

func ExamplePolicy_Limits() {
	policy := alerts.Policy{
		Defaults: alerts.Defaults(),
		Overrides: []alerts.Override{{
			Match: alerts.Match{Group: regexp.MustCompile("^billing$")},
			Lag:   alerts.Change[int64]{Warn: new(int64(100)), Page: new(int64(1000))},
		}},
	}
	limits := policy.Limits(alerts.Subject{Group: "billing", Topic: "orders"})
	for _, f := range limits.Judge([]alerts.Partition{{ID: 0, Lag: 150}, {ID: 1, Lag: 2500}}, nil) {
		fmt.Printf("%s: %s\n", f.Level, f)
	}
	// Output: page: partition 1 is 2,500 records behind (pages at 1,000)
}
