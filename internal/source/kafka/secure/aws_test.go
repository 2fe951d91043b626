package secure_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

// MSK cannot run here, so this checks the token as MSK would: by Signature Version 4.
func TestIAMTokenIsASignedConnectRequest(t *testing.T) {
	none := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY": "not-a-key", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none,
	} {
		t.Setenv(name, value)
	}
	c := sarama.NewConfig()
	if err := (secure.Settings{SASL: &secure.SASL{Mechanism: secure.AWSIAM, AWSRegion: "eu-west-1"}}).Apply(c); err != nil {
		t.Fatal(err)
	}
	token, err := c.Net.SASL.TokenProvider.Token()
	if err != nil || c.Net.SASL.Mechanism != sarama.SASLTypeOAuth {
		t.Fatalf("mechanism %s, error %v", c.Net.SASL.Mechanism, err)
	}
	decoded, err := base64.RawURLEncoding.DecodeString(token.Token)
	if err != nil {
		t.Fatal(err)
	}
	request, err := url.Parse(string(decoded))
	if err != nil {
		t.Fatal(err)
	}

	query := request.Query()
	date, signature := query.Get("X-Amz-Date"), query.Get("X-Amz-Signature")
	scope := date[:8] + "/eu-west-1/kafka-cluster/aws4_request"
	if query.Get("Action") != "kafka-cluster:Connect" || query.Get("X-Amz-Credential") != "AKIDEXAMPLE/"+scope {
		t.Errorf("wrong action or credential in %s", request)
	}
	query.Del("X-Amz-Signature")
	query.Del("User-Agent")
	canonical := fmt.Appendf(nil, "GET\n/\n%s\nhost:kafka.eu-west-1.amazonaws.com\n\nhost\n%x", query.Encode(), sha256.Sum256(nil))
	want := []byte("AWS4not-a-key")
	for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", date, scope, sha256.Sum256(canonical))) {
		mac := hmac.New(sha256.New, want)
		mac.Write([]byte(part))
		want = mac.Sum(nil)
	}
	if signature != fmt.Sprintf("%x", want) {
		t.Errorf("the signature is %s, want %x", signature, want)
	}
}
