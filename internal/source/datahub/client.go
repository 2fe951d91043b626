package datahub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

// maxReplyBytes is far above a page of checkpoints, or one event.
const maxReplyBytes = 16 << 20

type client struct {
	http             *http.Client
	base             *url.URL
	token, tokenFile string
}

func newClient(o Options) (*client, error) {
	// The address is not quoted in errors: it may hold a password.
	base, err := secrets.ParseURL(strings.TrimSpace(o.URL))
	switch {
	case err != nil:
		return nil, errors.New("the DataHub URL must look like http://HOST:8080 or https://HOST/gms")
	case base.User != nil || base.RawQuery != "":
		return nil, errors.New("the DataHub URL cannot have a user or a query: give a token in a file or the environment")
	}
	c := &client{base: base, token: o.Token, tokenFile: o.TokenFile, http: &http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(),
		// A redirect would turn the listing's POST into a GET, and mostly leads to a login page.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	_, err = c.bearer()
	return c, err
}

func (c *client) bearer() (string, error) {
	token := c.token
	if c.tokenFile != "" {
		var err error
		if token, err = secrets.ReadText(c.tokenFile); err != nil {
			return "", fmt.Errorf("read the DataHub token file: %w", err)
		}
	}
	token = strings.TrimPrefix(strings.TrimSpace(token), "Bearer ")
	switch {
	case token == "" && c.tokenFile != "":
		return "", fmt.Errorf("the DataHub token file %s is empty", c.tokenFile)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("the DataHub token must be one word of ASCII text")
	}
	return token, nil
}

// call is one request: a GET, or with a body, a POST.
type call struct {
	path      string // escaped
	query     url.Values
	body      string
	privilege string // what a 403 asks for
}

// do decodes the reply into out. It takes at most half of the time that ctx has
// left, so that one request that hangs does not fail those after it.
func (c *client) do(ctx context.Context, call call, out any) error {
	ctx, cancel := source.HalfTime(ctx)
	defer cancel()
	request, err := c.request(ctx, call)
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from %s: %w", c.base.Host, secrets.OfRequest(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statusError{response.StatusCode, call.privilege}
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)
	} else if err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	if err := json.Unmarshal(body, out); err != nil {
		return fmt.Errorf("the reply is not the JSON of DataHub's metadata service: %w", err)
	}
	return nil
}

func (c *client) request(ctx context.Context, call call) (*http.Request, error) {
	token, err := c.bearer()
	if err != nil {
		return nil, err
	}
	address, method := c.base.JoinPath(call.path), http.MethodGet
	address.RawQuery = call.query.Encode()
	if call.body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(call.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "lagwatch")
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request, nil
}

// statusError leaves the reply's body out, since it may repeat the token.
type statusError struct {
	code      int
	privilege string
}

func (e statusError) Error() string {
	text := fmt.Sprintf("HTTP %d", e.code)
	switch {
	case e.code == http.StatusUnauthorized:
		return text + ": the token is missing, wrong or expired"
	case e.code == http.StatusForbidden:
		return text + ": the token's user needs " + e.privilege
	case e.code == http.StatusNotFound:
		return text + ": the URL must be that of DataHub's metadata service (GMS)"
	case e.code == http.StatusTooManyRequests:
		return text + ": the server has no free consumer"
	case e.code/100 == 3:
		return text + ": a redirect, which is not followed; give the URL of the metadata service itself"
	}
	return strings.TrimSpace(text + " " + http.StatusText(e.code))
}

func hasStatus(err error, code int) bool {
	status, ok := errors.AsType[statusError](err)
	return ok && status.code == code
}
