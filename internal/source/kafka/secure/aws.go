package secure

import (
	"context"
	"fmt"
	"regexp"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
)

// awsIdentity picks credentials other than the SDK's usual ones.
type awsIdentity struct {
	profile                          string
	roleARN, sessionName, externalID string
}

var mskHost = regexp.MustCompile(`(?i)\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?\.?$`)

// regionOf returns the region in an MSK broker's name, or "".
func regionOf(host string) string {
	if found := mskHost.FindStringSubmatch(host); found != nil {
		return found[1]
	}
	return ""
}

func (s *SASL) awsToken(ctx context.Context) (token string, err error) {
	switch id := s.aws; {
	case id.profile != "":
		token, _, err = signer.GenerateAuthTokenFromProfile(ctx, s.AWSRegion, id.profile)
	case id.roleARN != "":
		token, _, err = signer.GenerateAuthTokenFromRoleWithExternalId(ctx, s.AWSRegion, id.roleARN, id.sessionName, id.externalID)
	default:
		token, _, err = signer.GenerateAuthToken(ctx, s.AWSRegion)
	}
	if err != nil {
		return "", fmt.Errorf("cannot sign an AWS IAM token: %w", err)
	}
	return token, nil
}
