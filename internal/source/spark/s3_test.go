package spark

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
)

// serveBucket stands in for S3, with one key on each page of a listing. It refuses the denied action.
func serveBucket(t *testing.T, objects files, denied string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key, action := strings.TrimPrefix(r.URL.Path, "/lake/"), "s3:GetObject"
		if r.FormValue("list-type") == "2" {
			action = "s3:ListBucket"
		}
		signature := r.Header.Get("Authorization")
		switch {
		case action == denied || r.Method != http.MethodGet || !strings.Contains(signature, "Credential=monitor/"):
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>"+signature+"</Message></Error>", http.StatusForbidden)
		case action == "s3:GetObject":
			w.Header().Set("Last-Modified", "Sun, 01 Mar 2026 12:00:00 GMT")
			_, _ = io.WriteString(w, objects[key])
		default:
			page, _ := strconv.Atoi(r.FormValue("continuation-token"))
			entries := append(listEntries(objects, r.FormValue("prefix")), "")
			fmt.Fprintf(w, "<ListBucketResult><IsTruncated>%t</IsTruncated><NextContinuationToken>%d</NextContinuationToken>%s</ListBucketResult>",
				page+1 < len(entries), page+1, entries[page])
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "monitor", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

func listEntries(objects files, prefix string) (entries []string) {
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		rest, below := strings.CutPrefix(key, prefix)
		switch dir, _, nested := strings.Cut(rest, "/"); {
		case below && nested:
			entries = append(entries, "<CommonPrefixes><Prefix>"+prefix+dir+"/</Prefix></CommonPrefixes>")
		case below:
			entries = append(entries, fmt.Sprintf("<Contents><Key>%s</Key><Size>%d</Size><LastModified>2026-03-01T12:00:00Z</LastModified></Contents>", key, len(objects[key])))
		}
	}
	return slices.Compact(entries)
}

func TestS3(t *testing.T) {
	objects := committedAt("jobs/etl", 5)
	maps.Copy(objects, committedAt("jobs-old/etl", 1))
	objects["jobs/etl/offsets/1"], objects["jobs/etl/commits/"] = offsetFile(orders(8, 5)), "" // Hadoop marks a folder with an empty object

	serveBucket(t, objects, "")
	wantGroups(t, read(t, kafka.Scope{}, "s3://lake/jobs"), map[string]string{"spark:etl": "5>8 5>5"})
	wantGroups(t, read(t, kafka.Scope{}, "s3://lake/jobs/etl"), map[string]string{"spark:etl": "5>8 5>5"})
	wantGroups(t, read(t, kafka.Scope{}, "s3://lake"), map[string]string{"spark:jobs/etl": "5>8 5>5", "spark:jobs-old/etl": "1>1 1>1"})

	for _, action := range []string{"s3:ListBucket", "s3:GetObject"} {
		serveBucket(t, objects, action)
		if missing := read(t, kafka.Scope{}, "s3://lake/jobs").Features[0].Missing; !strings.Contains(missing, "allow "+action) || strings.Contains(missing, "Credential") {
			t.Errorf("without %s, the feature needs %q", action, missing)
		}
	}
}
