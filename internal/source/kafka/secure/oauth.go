package secure

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

// tokenTimeout is short because sarama holds the connection's lock meanwhile.
const tokenTimeout = 5 * time.Second

// tokenProvider gets a new token for each login. Brokers ask again only when the
// last one is about to expire, so a cache would hand back a spent one.
type tokenProvider struct {
	get        func(context.Context) (string, error)
	extensions map[string]string
}

func (p tokenProvider) Token() (*sarama.AccessToken, error) {
	ctx, cancel := context.WithTimeout(context.Background(), tokenTimeout)
	defer cancel()
	token, err := p.get(ctx)
	if err != nil {
		return nil, setupError{err}
	}
	return &sarama.AccessToken{Token: token, Extensions: p.extensions}, nil
}

// javaOAuth is what only a command config can say about OAuth.
type javaOAuth struct {
	tokenFile      string
	unsignedClaims map[string]any // for the token that Kafka's default handler makes up, in development

	unescapedSecret bool // Java does not URL-encode the id and secret unless told to
	ca              tlsFile
	caPassword      Password
}

func (s *SASL) oauthToken(ctx context.Context) (string, error) {
	switch {
	case s.java.tokenFile != "":
		return Password{File: s.java.tokenFile}.read()
	case s.java.unsignedClaims != nil:
		return unsignedToken(s.java.unsignedClaims)
	}
	secret, err := s.password()
	if err != nil {
		return "", err
	}
	roots, err := trustedCAs(s.java.ca, s.java.caPassword)
	if err != nil {
		return "", fmt.Errorf("for the OAuth server: %w", err)
	}
	var transport http.RoundTripper = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
	if s.java.unescapedSecret {
		transport = unescapedLogin{transport, s.Username, secret}
	}
	client := clientcredentials.Config{ClientID: s.Username, ClientSecret: secret, TokenURL: s.TokenURL, Scopes: s.Scopes}
	token, err := client.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport}))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The body is left out: servers echo the request, secret and all.
		status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", refusal.Response.StatusCode, refusal.ErrorCode))
		return "", fmt.Errorf("the OAuth server gave no token to client %q (%s): check the client id, secret and scopes", s.Username, status)
	}
	if err != nil {
		return "", fmt.Errorf("no token from the OAuth server: %w", secrets.OfRequest(err))
	}
	return token.AccessToken, nil
}

// unescapedLogin rewrites a request's basic login without URL encoding.
type unescapedLogin struct {
	next       http.RoundTripper
	id, secret string
}

func (u unescapedLogin) RoundTrip(r *http.Request) (*http.Response, error) {
	if _, _, has := r.BasicAuth(); has {
		r = r.Clone(r.Context())
		r.SetBasicAuth(u.id, u.secret)
	}
	return u.next.RoundTrip(r)
}

func unsignedToken(claims map[string]any) (string, error) {
	now := time.Now()
	timed := map[string]any{"iat": now.Unix(), "exp": now.Add(time.Hour).Unix()}
	maps.Copy(timed, claims)
	payload, err := json.Marshal(timed)
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(payload) + ".", err
}
