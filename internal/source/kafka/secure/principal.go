package secure

import (
	"context"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/json"
	"strings"
)

// Principal returns the name that ACLs must allow, by a broker's default mapping, such
// as User:alice. It is empty where that cannot be told. Call it on what Current returns.
func (s Settings) Principal(ctx context.Context) string {
	name := "ANONYMOUS"
	switch {
	case s.SASL != nil:
		name = s.SASL.userName(ctx)
	case s.TLS != nil:
		if identities, _ := s.identities(); len(identities) > 0 {
			// Subject.String would put the parts in an order of its own.
			var subject pkix.RDNSequence
			_, _ = asn1.Unmarshal(identities[0].Leaf.RawSubject, &subject)
			name = subject.String()
		}
	}
	if name == "" {
		return ""
	}
	return "User:" + name
}

func (s *SASL) userName(ctx context.Context) string {
	switch s.Mechanism {
	case AWSIAM:
		return ""
	case OAuth:
		token, _ := s.oauthToken(ctx)
		return subjectOf(token)
	case Kerberos:
		c, _ := s.kerberos("")
		name, _, _ := strings.Cut(c.Username, "/")
		return name
	default:
		return s.Username
	}
}

func subjectOf(jwt string) string {
	var claims struct{ Sub string }
	if parts := strings.Split(jwt, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims)
	}
	return claims.Sub
}
