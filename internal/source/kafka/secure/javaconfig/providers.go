package javaconfig

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// variable is ${provider:key} or ${provider:path:key}.
var variable = regexp.MustCompile(`\$\{([^}:]*):(?:([^}:]*):)?([^}]*)\}`)

// Expand fills in the variables of Kafka's own config providers, for files, folders
// and the environment. As in Kafka, one whose provider the file does not set up stays as it is.
func Expand(value string, file map[string]string) (string, error) {
	var failure error
	expanded := variable.ReplaceAllStringFunc(value, func(whole string) string {
		parts := variable.FindStringSubmatch(whole)
		class := file["config.providers."+parts[1]+".class"]
		if class == "" {
			return whole
		}
		provided, err := provide(class, parts[2], parts[3])
		failure = cmp.Or(failure, err)
		return provided
	})
	return strings.TrimSpace(expanded), failure
}

func provide(class, path, key string) (string, error) {
	switch strings.TrimPrefix(class, "org.apache.kafka.common.config.provider.") {
	case "EnvVarConfigProvider":
		value, found := os.LookupEnv(key)
		if !found {
			return "", fmt.Errorf("the environment variable %s is not set", key)
		}
		return value, nil
	case "DirectoryConfigProvider":
		content, err := readFile(filepath.Join(path, key))
		return string(content), err
	case "FileConfigProvider":
		content, err := readFile(path)
		if err != nil {
			return "", err
		}
		values, err := parseProperties(append([]byte("\uFEFF"), strings.TrimPrefix(string(content), "\uFEFF")...)) // this provider reads UTF-8
		value, found := values[key]
		if !found {
			return "", cmp.Or(err, fmt.Errorf("%s has no key %s", path, key))
		}
		return value, nil
	default:
		return "", fmt.Errorf("lagwatch cannot run the config provider %s", class)
	}
}
