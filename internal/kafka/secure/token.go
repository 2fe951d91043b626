package secure

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// tokenTimeout is short because sarama holds the connection's lock meanwhile.
const tokenTimeout = 5 * time.Second

// tokenFunc gets a new token for each login. Brokers ask again only when the
// last one is about to expire, so a cache would hand back a spent one.
type tokenFunc func(context.Context) (string, error)

func (f tokenFunc) Token() (*sarama.AccessToken, error) {
	ctx, cancel := context.WithTimeout(context.Background(), tokenTimeout)
	defer cancel()
	token, err := f(ctx)
	if err != nil {
		return nil, setupError{err}
	}
	return &sarama.AccessToken{Token: token}, nil
}

func (s *SASL) oauthToken(ctx context.Context) (string, error) {
	secret, err := s.password()
	if err != nil {
		return "", err
	}
	client := clientcredentials.Config{ClientID: s.Username, ClientSecret: secret, TokenURL: s.TokenURL, Scopes: s.Scopes}
	token, err := client.Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The body is left out: servers echo the request, secret and all.
		status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", refusal.Response.StatusCode, refusal.ErrorCode))
		return "", fmt.Errorf("the OAuth server gave no token to client %q (%s): check the client id, secret and scopes", s.Username, status)
	}
	if err != nil {
		return "", fmt.Errorf("no token from the OAuth server: %w", err)
	}
	return token.AccessToken, nil
}

func (s *SASL) awsToken(ctx context.Context) (string, error) {
	token, _, err := signer.GenerateAuthToken(ctx, s.AWSRegion)
	if err != nil {
		return "", fmt.Errorf("cannot sign an AWS IAM token: %w", err)
	}
	return token, nil
}
