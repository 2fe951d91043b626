package secure

import (
	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

func scramWith(hash scram.HashGeneratorFcn) func() sarama.SCRAMClient {
	return func() sarama.SCRAMClient { return &scramClient{hash: hash} }
}

// Begin leaves out SASLprep: Kafka hashes a password's bytes as they are.
func (c *scramClient) Begin(username, password, authorizationID string) error {
	client, err := c.hash.NewClientUnprepped(username, password, authorizationID)
	if err != nil {
		return err
	}
	c.ClientConversation = client.NewConversation()
	return nil
}
