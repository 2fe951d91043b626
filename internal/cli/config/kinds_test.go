package config

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestKindFlags(t *testing.T) {
	k := mustLoad(t, "", "--spark.checkpoints=/data/", "--spark.checkpoints= S3A://lake/a,b/", "--spark.checkpoints=file:///data", "--connect.url=http://connect:8083")[0].Kinds
	wantEqual(t, k.SparkRoots, []string{"/data", "s3://lake/a,b"})
	wantEqual(t, k.Connect[0].URL, "http://connect:8083")
}

func TestKindKeys(t *testing.T) {
	clusters := mustLoad(t, `
clusters:
  - mirrors: [west, {to: west, source_alias: A}, {to: west, offsets_topic: connect-offsets}]
    name: east
    servers: a
    spark_checkpoints: [checkpoints, "s3://lake"]
    connect: ["http://one", {url: "http://two", username: monitor, password: hunter2}]
  - {name: west, servers: b, tls: true}
`)
	k := clusters[0].Kinds
	if root := k.SparkRoots[0]; !filepath.IsAbs(root) || filepath.Base(root) != "checkpoints" || k.SparkRoots[1] != "s3://lake" {
		t.Errorf("roots = %q, want the first beside the file", k.SparkRoots)
	}
	wantEqual(t, k.Connect[0].URL+" "+k.Connect[1].HTTP.BasicAuth.Username, "http://one monitor")
	for i, want := range []string{"east mm2-offsets.east.internal", "A mm2-offsets.A.internal", "east connect-offsets"} {
		flow := k.Mirrors[i]
		wantEqual(t, flow.SourceAlias+" "+flow.OffsetsTopic, want)
		if flow.Target.Servers[0] != "b:9092" || flow.Target.Security.TLS == nil {
			t.Errorf("the target is %+v, want west with its TLS", flow.Target)
		}
	}
	wantEqual(t, clusters[1].Kinds, Kinds{})
}

func TestBadKindSettings(t *testing.T) {
	for _, c := range []struct{ file, flag, want string }{
		{"", "--spark.checkpoints=hdfs://node/x", "hdfs:// cannot be read"},
		{"", "--spark.checkpoints=s3://key:hunter2@lake", "AWS_ACCESS_KEY_ID"},
		{"", "--connect.url=me:hunter2@connect:8083", "is not a URL"},
		{"clusters: [{servers: a}, {servers: b}]", "--spark.checkpoints=/data", "exactly one Kafka cluster"},
		{"clusters: {servers: a, spark_checkpoints: ''}", "", "is empty"},
		{"clusters: {servers: a, connect: {username: me}}", "", "has no url"},
		{"clusters: {servers: a, connect: {url: 'https://c', ca_file: nowhere}}", "", "nowhere"},
		{"clusters: {servers: a, connect: {url: 'https://c', password: hunter2, password_file: f}}", "", "at most one"},
		{"clusters: {servers: a, mirrors: {source_alias: A}}", "", "has no key to"},
		{"clusters: {servers: a, name: east, mirrors: west}", "", "another cluster"},
		{"clusters: {servers: a, name: east, mirrors: east}", "", "another cluster"},
	} {
		_, err := load(t, c.file, strings.Fields(c.flag)...)
		wantError(t, err, c.want)
	}
}

func TestExamplesOfTheFrameworksPageLoad(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n((clusters|overrides):.*?)```").FindAllStringSubmatch(manual(t, "frameworks.md"), -1)
	if len(examples) < 3 {
		t.Fatalf("found %d examples", len(examples))
	}
	for _, example := range examples {
		if example[2] == "overrides" {
			example[1] += "clusters: {servers: a}"
		}
		mustLoad(t, example[1])
	}
}
