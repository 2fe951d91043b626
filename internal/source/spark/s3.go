package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const s3Scheme = "s3://"

// s3Timeout bounds one listing or one read.
const s3Timeout = 20 * time.Second

// s3Store is a prefix in a bucket. It is set up from the environment, as AWS's own tools are.
type s3Store struct {
	bucket, prefix string

	connect sync.Once
	client  *minio.Client
	err     error
}

func newS3Client(ctx context.Context) (*minio.Client, error) {
	settings, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithHTTPClient(awshttp.NewBuildableClient()))
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), aws.ToString(settings.BaseEndpoint), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, errors.New("AWS_ENDPOINT_URL is not a URL such as https://s3.example.com")
	}
	if strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL has a path, which lagwatch cannot use: give the host alone, and the bucket in s3://BUCKET/PREFIX")
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Secure: endpoint.Scheme == "https", Region: settings.Region, MaxRetries: 2,
		Creds:     credentials.New(awsCredentials{settings.Credentials}),
		Transport: settings.HTTPClient.(*awshttp.BuildableClient).GetTransport(), // it trusts AWS_CA_BUNDLE
	})
	if err != nil {
		return nil, err
	}
	client.SetS3EnableDualstack(strings.Contains(endpoint.Host, ".dualstack.") || wantsDualStack(ctx, settings))
	return client, nil
}

// wantsDualStack reads AWS_USE_DUALSTACK_ENDPOINT, or else the profile. minio alone would always use that host.
func wantsDualStack(ctx context.Context, settings aws.Config) bool {
	type provider interface {
		GetUseDualStackEndpoint(context.Context) (aws.DualStackEndpointState, bool, error)
	}
	for _, source := range settings.ConfigSources {
		if p, ok := source.(provider); ok {
			if state, set, _ := p.GetUseDualStackEndpoint(ctx); set {
				return state == aws.DualStackEndpointStateEnabled
			}
		}
	}
	return false
}

// awsCredentials hands minio the keys that AWS's SDK finds and renews, as it does for MSK.
type awsCredentials struct{ provider aws.CredentialsProvider }

func (c awsCredentials) IsExpired() bool { return true } // the provider has its own cache

func (c awsCredentials) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return c.Retrieve()
}

func (c awsCredentials) Retrieve() (credentials.Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), s3Timeout)
	defer cancel()
	keys, err := c.provider.Retrieve(ctx)
	if err != nil {
		return credentials.Value{}, fmt.Errorf("no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give lagwatch a role: %w", err)
	}
	return credentials.Value{
		AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, SignerType: credentials.SignatureV4,
	}, nil
}

func (s *s3Store) open(ctx context.Context) error {
	s.connect.Do(func() { s.client, s.err = newS3Client(ctx) })
	return s.err
}

func (s *s3Store) list(ctx context.Context, dir string) (found listing, err error) {
	ctx, cancel := context.WithTimeout(ctx, s3Timeout)
	defer cancel()
	if err := s.open(ctx); err != nil {
		return found, err
	}
	prefix := strings.TrimPrefix(path.Join(s.prefix, dir)+"/", "./")
	entries := 0
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix, FetchOwner: new(false)}) {
		if object.Err != nil {
			return found, s.explain(object.Err, "s3:ListBucket")
		}
		if entries++; entries > maxEntries {
			return found, fmt.Errorf("%s %w", dir, errTooManyEntries)
		}
		switch name, isDir := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/"); {
		case hidden(name):
		case isDir:
			found.dirs = append(found.dirs, name)
		default:
			found.files = append(found.files, file{name, object.Size, object.LastModified})
		}
	}
	return found, ctx.Err() // minio ends the listing without an error when ctx ends
}

func (s *s3Store) read(ctx context.Context, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s3Timeout)
	defer cancel()
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, path.Join(s.prefix, name), minio.GetObjectOptions{})
	if err != nil {
		return nil, s.explain(err, "s3:GetObject")
	}
	defer body.Close()
	return readLimited(body)
}

// explain names what to change. It leaves out the server's own text, which may quote the request.
func (s *s3Store) explain(err error, permission string) error {
	switch code := minio.ToErrorResponse(err).Code; code {
	case "":
		return err
	case "NoSuchKey":
		return fs.ErrNotExist
	case "NoSuchBucket":
		return fmt.Errorf("the bucket %q does not exist", s.bucket)
	case "AccessDenied":
		return fmt.Errorf("access denied: allow %s on the bucket %q", permission, s.bucket)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken":
		return fmt.Errorf("S3 refused the credentials (%s): check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", code)
	case "PermanentRedirect", "AuthorizationHeaderMalformed":
		return fmt.Errorf("the bucket %q is in another region: set AWS_REGION to that", s.bucket)
	default:
		return fmt.Errorf("S3 answered %.60q", code)
	}
}
