package secure

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure/javaconfig"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

const (
	jaasKey     = "sasl.jaas.config"
	tokenURLKey = "sasl.oauthbearer.token.endpoint.url" //nolint:gosec // a key's name

	cannotRunClass = "lagwatch cannot run the Java class that it names"
)

// The Java classes whose work lagwatch does itself, without their packages, which have moved between releases.
var (
	loginModules = map[Mechanism][]string{
		Plain: {"PlainLoginModule", "ScramLoginModule"}, ScramSHA256: {"ScramLoginModule", "PlainLoginModule"},
		ScramSHA512: {"ScramLoginModule", "PlainLoginModule"}, Kerberos: {"Krb5LoginModule"},
		OAuth: {"OAuthBearerLoginModule"}, AWSIAM: {"IAMLoginModule", "OAuthBearerLoginModule"},
	}
	helperClasses = map[string][]string{
		"sasl.login.class":                   {"DefaultLogin", "KerberosLogin", "OAuthBearerRefreshingLogin"},
		"sasl.client.callback.handler.class": {"IAMClientCallbackHandler", iamHandler, "OAuthBearerSaslClientCallbackHandler"},
		"sasl.login.callback.handler.class": {
			"OAuthBearerLoginCallbackHandler", "OAuthBearerUnsecuredLoginCallbackHandler", "JaasClientOauthLoginCallbackHandler", iamHandler,
		},
		"sasl.oauthbearer.jwt.retriever.class": {"DefaultJwtRetriever", "ClientCredentialsJwtRetriever", "FileJwtRetriever"},
	}
)

const iamHandler = "IAMOAuthBearerLoginCallbackHandler"

func className(class string) string { return class[strings.LastIndex(class, ".")+1:] }

// jaasOptions are a login module's options.
type jaasOptions map[string]string

// get returns the first of the options that is given.
func (o jaasOptions) get(names ...string) string {
	for _, name := range names {
		for _, given := range slices.Backward(slices.Sorted(maps.Keys(o))) {
			if strings.EqualFold(given, name) {
				return o[given]
			}
		}
	}
	return ""
}

func (o jaasOptions) isTrue(name string) bool { return strings.EqualFold(o.get(name), "true") }

// withPrefix returns the options that have one of the prefixes, without it.
func (o jaasOptions) withPrefix(prefixes ...string) map[string]string {
	found := map[string]string{}
	for _, prefix := range prefixes {
		for name, value := range o {
			if rest, has := strings.CutPrefix(name, prefix); has {
				found[rest] = value
			}
		}
	}
	return found
}

func (p *properties) readLogin(c CommandConfig) *SASL {
	s := &SASL{Mechanism: p.readMechanism()}
	options := p.readJAAS(s.Mechanism)
	switch s.Mechanism {
	case Kerberos:
		s.KerberosConfig = cmp.Or(c.KerberosConfig, os.Getenv("KRB5_CONFIG"))
		p.readKerberos(s, options)
	case OAuth:
		p.readOAuth(s, options)
	case AWSIAM:
		s.AWSRegion = c.AWSRegion
		s.aws = awsIdentity{options.get("awsProfileName"), options.get("awsRoleArn"), options.get("awsRoleSessionName"), options.get("awsRoleExternalId")}
		p.refuse(options, "awsRoleAccessKeyId", "put the keys in the AWS environment variables or a profile")
	default:
		s.Username, s.Password = options.get("username"), config.Secret(options.get("password"))
		if options.isTrue("tokenauth") {
			p.refuse(options, "tokenauth", "give it a user of its own in place of a delegation token")
		}
		if s.Username == "" || s.Password == "" {
			p.fail(jaasKey, `needs the options username and password; if it has several lines, end each but the last with \`)
		}
	}
	return s
}

func (p *properties) readMechanism() Mechanism {
	mechanism, err := ParseMechanism(cmp.Or(p.take("sasl.mechanism"), "GSSAPI"))
	if err != nil {
		p.fail("sasl.mechanism", err.Error())
	}
	for _, key := range slices.Sorted(maps.Keys(helperClasses)) {
		switch class := p.take(key); {
		case className(class) == iamHandler:
			mechanism = AWSIAM
		case class != "" && !slices.Contains(helperClasses[key], className(class)):
			p.fail(key, cannotRunClass)
		}
	}
	return mechanism
}

func (p *properties) readJAAS(mechanism Mechanism) jaasOptions {
	line := p.take(jaasKey)
	if line == "" {
		p.fail(jaasKey, "is missing: copy the login there from the JAAS file of java.security.auth.login.config, or from librdkafka's sasl.username and sasl.password")
	}
	module, err := javaconfig.ParseJAAS(line)
	switch {
	case err != nil:
		p.fail(jaasKey, err.Error())
	case !slices.Contains(loginModules[mechanism], className(module.Class)):
		p.fail(jaasKey, fmt.Sprintf("lagwatch cannot use its login module for the sasl.mechanism %s, which is GSSAPI unless given", mechanism))
	}
	for name, value := range module.Options {
		if err := secrets.CheckPlain(value); err != nil && !unprintedKey.MatchString(name) {
			p.fail(jaasKey, "an option "+err.Error())
		}
	}
	return module.Options
}

func (p *properties) refuse(options jaasOptions, name, advice string) {
	if options.get(name) != "" {
		p.fail(jaasKey, "lagwatch cannot honour the option "+name+": "+advice)
	}
}

func (p *properties) readKerberos(s *SASL, options jaasOptions) {
	s.ServiceName = cmp.Or(p.take("sasl.kerberos.service.name"), options.get("serviceName"))
	s.DisablePAFXFAST = true // Java does not negotiate it either
	s.Username, s.Realm, _ = strings.Cut(options.get("principal"), "@")
	switch keytab := strings.TrimPrefix(options.get("keyTab"), "file:"); {
	case keytab != "" && s.Username != "":
		s.Keytab = keytab
		s.Realm = cmp.Or(s.Realm, s.defaultRealm())
	case options.isTrue("useTicketCache"):
		cache := cmp.Or(options.get("ticketCache"), os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
		s.ticketCache = strings.TrimPrefix(cache, "FILE:")
	default:
		p.fail(jaasKey, "needs the options keyTab and principal, or useTicketCache=true")
	}
}

// readOAuth takes the options of Kafka's handlers, and those of Strimzi's, which start with "oauth.".
func (p *properties) readOAuth(s *SASL, options jaasOptions) {
	s.Extensions = options.withPrefix("extension_", "unsecuredLoginExtension_", "oauth.sasl.extension.")
	s.TokenURL = cmp.Or(p.take(tokenURLKey), options.get("oauth.token.endpoint.uri"))
	s.Username = cmp.Or(p.take("sasl.oauthbearer.client.credentials.client.id"), options.get("clientId", "oauth.client.id"))
	s.Password = config.Secret(cmp.Or(p.take("sasl.oauthbearer.client.credentials.client.secret"), options.get("clientSecret", "oauth.client.secret")))
	s.Scopes = strings.Fields(cmp.Or(p.take("sasl.oauthbearer.scope"), options.get("scope", "oauth.scope")))
	s.java = javaOAuth{
		tokenFile:       options.get("oauth.access.token.location"),
		unescapedSecret: !strings.EqualFold(p.take("sasl.oauthbearer.header.urlencode"), "true"),
		ca: tlsFile{
			options.get("ssl.truststore.certificates", "oauth.ssl.truststore.certificates"),
			options.get("ssl.truststore.location", "oauth.ssl.truststore.location"),
		},
		caPassword: Password{Value: config.Secret(options.get("ssl.truststore.password", "oauth.ssl.truststore.password"))},
	}
	const onlyClientCredentials = "it gets tokens with a client id and secret, or from a file"
	for _, name := range []string{"ssl.keystore.location", "oauth.access.token", "oauth.refresh.token", "oauth.password.grant.username", "oauth.client.assertion", "oauth.audience"} {
		p.refuse(options, name, onlyClientCredentials)
	}

	switch address, err := url.Parse(s.TokenURL); {
	case err == nil && address.Scheme == "file":
		s.java.tokenFile = address.Path
	case s.java.tokenFile != "":
	case s.TokenURL == "" && len(options.withPrefix("unsecuredLoginStringClaim_")) > 0:
		s.java.unsignedClaims = unsignedClaims(options)
	case s.TokenURL == "":
		p.fail(tokenURLKey, "is missing")
	case s.Username == "" || s.Password == "":
		p.fail(jaasKey, "needs the options clientId and clientSecret: lagwatch cannot send an assertion; "+onlyClientCredentials)
	}
}

func unsignedClaims(options jaasOptions) map[string]any {
	claims := map[string]any{}
	for name, value := range options.withPrefix("unsecuredLoginStringClaim_") {
		claims[name] = value
	}
	for name, value := range options.withPrefix("unsecuredLoginListClaim_") {
		if value != "" { // its first character is the separator
			claims[name] = strings.Split(value[1:], value[:1])
		}
	}
	return claims
}
