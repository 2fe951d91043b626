package spark

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source/kafka"
)

// serveBucket stands in for S3, with one key on each page of a listing. It refuses the denied action.
func serveBucket(t *testing.T, objects files, denied string) {
	server := httptest.NewServer(bucket(objects, denied))
	t.Cleanup(server.Close)
	useEndpoint(t, server.URL)
}

func bucket(objects files, denied string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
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
	}
}

func useEndpoint(t *testing.T, endpoint string) {
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "monitor", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_CA_BUNDLE": "", "AWS_USE_DUALSTACK_ENDPOINT": "",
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

func TestS3TrustsTheCABundle(t *testing.T) {
	server := httptest.NewUnstartedServer(bucket(committedAt("etl", 5), ""))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	useEndpoint(t, server.URL+"/")
	if missing := read(t, kafka.Scope{}, "s3://lake").Features[0].Missing; !strings.Contains(missing, "unknown authority") {
		t.Errorf("without the bundle, the feature needs %q", missing)
	}
	bundle := files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))}
	t.Setenv("AWS_CA_BUNDLE", filepath.Join(write(t, t.TempDir(), bundle), "ca.pem"))
	wantGroups(t, read(t, kafka.Scope{}, "s3://lake"), map[string]string{"spark:etl": "5>5 5>5"})
}

func TestS3RefusesAnEndpointThatItWouldMisread(t *testing.T) {
	for endpoint, want := range map[string]string{"http://127.0.0.1:1/storage/v1": "has a path", "127.0.0.1:1": "not a URL", "ftp://127.0.0.1:1": "not a URL"} {
		useEndpoint(t, endpoint)
		if _, err := newS3Client(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", endpoint, err, want)
		}
	}
}

// Signing a URL shows the host that minio picks, and sends nothing, since the region is set.
func TestS3UsesTheDualStackHostOnlyOnRequest(t *testing.T) {
	const plain, dual = "lake.s3.us-east-1.amazonaws.com", "lake.s3.dualstack.us-east-1.amazonaws.com"
	profile := filepath.Join(write(t, t.TempDir(), files{"config": "[default]\nuse_dualstack_endpoint = true\n"}), "config")
	for _, c := range []struct{ variable, value, want string }{
		{"AWS_USE_DUALSTACK_ENDPOINT", "", plain},
		{"AWS_USE_DUALSTACK_ENDPOINT", "true", dual},
		{"AWS_CONFIG_FILE", profile, dual},
		{"AWS_ENDPOINT_URL", "https://s3.us-east-1.amazonaws.com", plain},
		{"AWS_ENDPOINT_URL", "https://s3.dualstack.us-east-1.amazonaws.com", dual},
	} {
		useEndpoint(t, "")
		t.Setenv(c.variable, c.value)
		client, err := newS3Client(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if signed, err := client.PresignedGetObject(t.Context(), "lake", "x", time.Minute, nil); err != nil || signed.Host != c.want {
			t.Errorf("%s=%s gave %v and %v, want the host %s", c.variable, c.value, signed, err, c.want)
		}
	}
}
