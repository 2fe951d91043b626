package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

// The file is a series of gzip members, so zcat shows it as lines of JSON and each part has a
// checksum. The first member holds a fileHeader. Each further one holds a partHeader and then
// what that cluster's collector saved.
//
// Raise version for a change that an older lagwatch would misread, and keep reading the old
// ones: testdata has a file of each.
const version = 2

// These limits keep a file that is not lagwatch's from using up memory or time.
const (
	maxFileBytes     = 512 << 20
	maxUnzippedBytes = 4 << 30
	maxHeaderBytes   = 64 << 10
)

type fileHeader struct {
	Version  int `json:"lagwatch_state"`
	Clusters int `json:"clusters"` // shows a file that was cut between two members
}

type partHeader struct {
	Cluster string `json:"cluster"`
}

var errNewerFormat = errors.New("it is from a newer lagwatch")

// part is one gzip member.
type part []byte

func writePart(w io.Writer, header any, save func(io.Writer) error) error {
	zipper, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err == nil {
		err = json.NewEncoder(zipper).Encode(header)
	}
	if err == nil && save != nil {
		err = save(zipper)
	}
	if err == nil {
		err = zipper.Close()
	}
	return err
}

// openPart decodes the header of the member that from starts with, and returns the rest of that member.
func openPart(from *bytes.Reader, header any) (io.Reader, error) {
	unzipper, err := gzip.NewReader(from)
	if err != nil {
		return nil, err
	}
	unzipper.Multistream(false)
	content := bufio.NewReaderSize(unzipper, maxHeaderBytes)
	line, err := content.ReadSlice('\n')
	if err != nil {
		return nil, err
	}
	return content, json.Unmarshal(line, header)
}

// encode writes a file. Each cluster has either a part that is copied as it is, or a function that saves it.
func encode(w io.Writer, parts map[string]part, savers map[string]func(io.Writer) error) error {
	err := writePart(w, fileHeader{version, len(parts) + len(savers)}, nil)
	for _, p := range parts {
		if err == nil {
			_, err = w.Write(p)
		}
	}
	for cluster, save := range savers {
		if err == nil {
			err = writePart(w, partHeader{cluster}, save)
		}
	}
	return err
}

// decode splits a file into its parts, by cluster, once every checksum has passed.
func decode(file []byte) (map[string]part, error) {
	rest, allowance := bytes.NewReader(file), int64(maxUnzippedBytes)
	next := func(header any) (part, error) {
		start := len(file) - rest.Len()
		content, err := openPart(rest, header)
		if err != nil {
			return nil, err
		}
		n, err := io.Copy(io.Discard, io.LimitReader(content, allowance+1))
		if allowance -= n; allowance < 0 {
			err = fmt.Errorf("it unzips to more than the limit of %d MiB", maxUnzippedBytes>>20)
		}
		return file[start : len(file)-rest.Len()], err
	}

	var header fileHeader
	switch _, err := next(&header); {
	case err != nil:
		return nil, fmt.Errorf("it does not start as a state file does: %w", err)
	case header.Version > version:
		return nil, fmt.Errorf("%w: its format is %d, and this one reads up to %d", errNewerFormat, header.Version, version)
	case header.Version < 1:
		return nil, errors.New("it has no format version")
	}
	parts := map[string]part{}
	for i := range header.Clusters {
		var of partHeader
		p, err := next(&of)
		if err != nil {
			return nil, fmt.Errorf("part %d of %d: %w", i+1, header.Clusters, err)
		}
		parts[of.Cluster] = p
	}
	if rest.Len() > 0 || len(parts) != header.Clusters {
		return nil, errors.New("its parts are not those that its header counts")
	}
	return parts, nil
}
