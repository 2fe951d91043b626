package spark

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// maxEntries is the most that one folder may hold. Spark keeps 100 batches by default.
const maxEntries = 100_000

var (
	errTooManyEntries = fmt.Errorf("has more than %d entries", maxEntries)
	errTooLarge       = fmt.Errorf("is larger than %d MiB", maxFileBytes>>20)
)

// store is a root: a folder or an S3 prefix. Paths are below it, with slashes, and "." is the root itself.
type store interface {
	// list returns what is directly in dir, without hidden entries such as Spark's temporary files.
	// A dir that does not exist is empty, as in S3, unless it is the root.
	list(ctx context.Context, dir string) (listing, error)

	// read returns an error that wraps fs.ErrNotExist for a file that has gone.
	read(ctx context.Context, path string) ([]byte, error)
}

type listing struct {
	dirs  []string
	files []file
}

type file struct {
	name     string
	size     int64
	modified time.Time
}

func hidden(name string) bool { return name == "" || name[0] == '.' }

func readLimited(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, errTooLarge
	}
	return content, err
}

// ParseRoot checks a root as a user gives it, and returns it in one spelling:
// a path, or s3://bucket/prefix. It takes Hadoop's spellings too.
func ParseRoot(text string) (string, error) {
	text = strings.TrimSpace(text)
	scheme, rest, isURL := strings.Cut(text, "://")
	switch scheme = strings.ToLower(scheme); {
	case text == "", scheme == "file" && isURL && rest == "":
		return "", errors.New("is empty")
	case !isURL:
		return filepath.Clean(strings.TrimPrefix(text, "file:")), nil
	case scheme == "file":
		return filepath.Clean(rest), nil
	case strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz3") != "": // not quoted, since it may be anything
		return "", errors.New("is neither a folder nor s3://BUCKET/PREFIX")
	case scheme != "s3" && scheme != "s3a" && scheme != "s3n":
		return "", fmt.Errorf("%s:// cannot be read; give a folder, which may be a mount, or s3://BUCKET/PREFIX", scheme)
	}
	if bucket, _, _ := strings.Cut(rest, "/"); bucket == "" || strings.ContainsAny(bucket, ":@") {
		return "", errors.New("is not s3://BUCKET/PREFIX; keys and the endpoint go in AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL")
	}
	return s3Scheme + strings.TrimRight(rest, "/"), nil
}

// InS3 reports whether a root from ParseRoot is in S3.
func InS3(root string) bool { return strings.HasPrefix(root, s3Scheme) }

func openStore(root string) store {
	if location, isS3 := strings.CutPrefix(root, s3Scheme); isS3 {
		bucket, prefix, _ := strings.Cut(location, "/")
		return &s3Store{bucket: bucket, prefix: prefix}
	}
	return folder(root)
}

// folder is a store on a file system. It follows no symbolic link below the root, since links can form loops.
type folder string

func (f folder) list(_ context.Context, dir string) (found listing, err error) {
	opened, err := os.Open(filepath.Join(string(f), dir))
	if errors.Is(err, fs.ErrNotExist) && dir != "." {
		return found, nil
	}
	if err != nil {
		return found, err
	}
	defer opened.Close()
	entries, err := opened.ReadDir(maxEntries + 1)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, fs.ErrNotExist):
		return found, nil
	case err != nil:
		return found, err
	case len(entries) > maxEntries:
		return found, fmt.Errorf("%s %w", dir, errTooManyEntries)
	}
	for _, entry := range entries {
		switch {
		case hidden(entry.Name()):
		case entry.IsDir():
			found.dirs = append(found.dirs, entry.Name())
		case entry.Type().IsRegular():
			info, err := entry.Info()
			if errors.Is(err, fs.ErrNotExist) { // Spark has just purged it
				continue
			}
			if err != nil {
				return found, err
			}
			found.files = append(found.files, file{entry.Name(), info.Size(), info.ModTime()})
		}
	}
	return found, nil
}

func (f folder) read(_ context.Context, path string) ([]byte, error) {
	opened, err := os.Open(filepath.Join(string(f), path))
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return readLimited(opened)
}
