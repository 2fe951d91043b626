package store

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// resolve follows symbolic links, and refuses anything but a regular file or a new
// one: reading a pipe would hang, and a rename would replace a device such as /dev/null.
func resolve(path string) (resolved string, size int64, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, 0, nil
	case err != nil:
		return "", 0, err
	case !info.Mode().IsRegular():
		return "", 0, fmt.Errorf("%s is not a regular file", path)
	}
	resolved, err = filepath.EvalSymlinks(path)
	return resolved, info.Size(), err
}

// replace leaves either the old content or the new, whenever the process or the machine stops.
// The temporary file has a fixed name, so that crashes leave at most one behind.
func replace(path string, write func(io.Writer) error) error {
	path, _, err := resolve(path)
	if err != nil {
		return err
	}
	temporary := path + ".tmp"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = cmp.Or(write(buffered), buffered.Flush(), file.Sync(), file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // on a full disk, give the space back
	}
	return err
}
