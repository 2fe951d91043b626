package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

const defaultPort = "9092"

var (
	// Java's clients also take a listener's name before the host, and ignore it.
	listenerPrefix = regexp.MustCompile(`^[\w%.-]*://`)
	webURL         = regexp.MustCompile(`^(?i:https?)://`) // more likely the address of something else
	hostName       = regexp.MustCompile(`^[\w.-]+$`)
)

// parseServers reads a comma-separated list of HOST or HOST:PORT.
func parseServers(text string) ([]string, error) {
	if strings.Contains(text, "@") {
		return nil, errors.New("an address cannot hold a login; use the SASL settings")
	}
	servers, _ := parseList(text)
	if len(servers) == 0 {
		return nil, errors.New("is empty")
	}
	for i, server := range servers {
		address := listenerPrefix.ReplaceAllString(server, "")
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = strings.Trim(address, "[]"), defaultPort
		}
		_, notIP := netip.ParseAddr(host)
		number, err := strconv.ParseUint(port, 10, 16)
		_, notNumber := strconv.Atoi(host)
		if err != nil || webURL.MatchString(server) || number == 0 || notNumber == nil || (notIP != nil && !hostName.MatchString(host)) {
			return nil, fmt.Errorf("address %d is not HOST or HOST:PORT", i+1)
		}
		servers[i] = net.JoinHostPort(host, port)
	}
	return servers, nil
}
