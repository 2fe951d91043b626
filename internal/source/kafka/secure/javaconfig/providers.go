package javaconfig

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lagwatch/lagwatch/internal/source/secrets"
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
			return "", errors.New("the environment variable that it names is not set")
		}
		return value, nil
	case "DirectoryConfigProvider":
		content, err := readFile(filepath.Join(path, key))
		return string(content), secrets.WithoutPath(err)
	case "FileConfigProvider":
		content, err := readFile(path)
		if err != nil {
			return "", secrets.WithoutPath(err)
		}
		file, err := parseProperties(append([]byte("\uFEFF"), strings.TrimPrefix(string(content), "\uFEFF")...)) // this provider reads UTF-8
		value, found := file.Values[key]
		if !found {
			return "", cmp.Or(err, errors.New("the file that it names has no such key"))
		}
		return value, nil
	default:
		return "", errors.New("lagwatch cannot run the config provider that it names")
	}
}
