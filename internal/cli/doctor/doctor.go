// Package doctor finds out, one step at a time, why a Kafka cluster cannot be
// measured in full: name, port, TLS, login, advertised addresses and each ACL.
package doctor

import (
	"context"
	"sync"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

// Any stands for every group or topic, as it does in an ACL.
const Any = "*"

// Target is a cluster, and what lagwatch wants from it. A name may be Any.
type Target struct {
	Servers  []string
	Security secure.Settings

	Groups, Topics []string
	ReadsRecords   bool
}

// Examine walks through the steps for each server side by side, and goes on from
// the first that works. It only reads, and fetches no record.
func Examine(ctx context.Context, t Target) Report {
	pool := conn.NewPool(t.Servers, t.Security, conn.NewMetrics(), source.NewErrors(nil))
	defer pool.Close()

	attempts := make([]attempt, len(t.Servers))
	var connecting sync.WaitGroup
	for i, server := range t.Servers {
		connecting.Go(func() { attempts[i] = connect(ctx, pool, server, t.Security) })
	}
	connecting.Wait()

	var report Report
	for _, a := range attempts {
		if a.metadata == nil {
			report.Servers = append(report.Servers, a.Server)
			continue
		}
		a.Steps = append(a.Steps, checkAdvertised(ctx, pool, a.metadata))
		steps, fixes := checkACLs(ctx, broker{pool, a.Address}, t, a.security)
		a.Steps = append(a.Steps, steps...)
		return Report{Servers: []Server{a.Server}, Fixes: fixes}
	}
	return report
}
