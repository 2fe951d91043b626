package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fileSet holds config files by their paths.
type fileSet map[string]*file

// Clusters reads the config files, if there are any, and combines them with the flags.
func (f *Flags) Clusters() ([]Cluster, error) {
	files, err := f.readFiles()
	if err != nil {
		return nil, err
	}
	f.inForce = files
	return f.combine(files)
}

// Reload reads the config files again, after Clusters. A file that is bad, or that conflicts with the others,
// keeps its last good settings and is named in the error. The clusters are nil if nothing can change.
func (f *Flags) Reload() ([]Cluster, error) {
	paths, err := f.findFiles()
	if err != nil {
		return nil, err
	}
	var problems []error
	read := fileSet{}
	for _, path := range paths {
		if read[path], err = f.parseFile(path); err != nil {
			read[path], problems = f.inForce[path], append(problems, err)
			for inside, last := range f.inForce {
				if filepath.Dir(inside) == path { // a folder that has gone, as when a mount is lost
					read[inside] = last
				}
			}
		}
	}
	if clusters, err := f.combine(read); err == nil {
		f.inForce = read
		return clusters, errors.Join(problems...)
	}

	// Take the changes one file at a time, to find those that conflict.
	var clusters []Cluster
	paths = slices.AppendSeq(paths, maps.Keys(f.inForce))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		tried := maps.Clone(f.inForce)
		tried[path] = read[path]
		if combined, err := f.combine(tried); err != nil {
			problems = append(problems, fmt.Errorf("the change to %s: %w", path, err))
		} else {
			f.inForce, clusters = tried, combined
		}
	}
	return clusters, errors.Join(problems...)
}

func (f *Flags) readFiles() (fileSet, error) {
	paths, err := f.findFiles()
	if err != nil {
		return nil, err
	}
	files := fileSet{}
	for _, path := range paths {
		if files[path], err = f.parseFile(path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// readFile returns all the config files as one. Without any, it is empty.
func (f *Flags) readFile() (*file, error) {
	files, err := f.readFiles()
	if err != nil {
		return nil, err
	}
	return files.merge()
}

// findFiles expands the folders and globs of --config.file.
func (f *Flags) findFiles() ([]string, error) {
	var paths []string
	for _, given := range f.Files {
		matches := []string{given}
		if _, err := os.Stat(given); errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(given, "*?[") {
			if matches, err = filepath.Glob(given); err != nil {
				return nil, fmt.Errorf("--config.file: %w", err)
			}
			matches = slices.DeleteFunc(matches, isHidden)
		}
		before := len(paths)
		for _, match := range matches {
			found, err := yamlFilesAt(filepath.Clean(match))
			if err != nil {
				return nil, fmt.Errorf("--config.file: %w", err)
			}
			paths = append(paths, found...)
		}
		if len(paths) == before {
			f.note(fmt.Sprintf("--config.file: there is no YAML file at %s", given))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// yamlFilesAt returns a folder's YAML files, or else the path itself.
func yamlFilesAt(path string) (paths []string, err error) {
	if info, _ := os.Stat(path); info == nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if kind := strings.ToLower(filepath.Ext(entry.Name())); (kind == ".yml" || kind == ".yaml") && !isHidden(entry.Name()) {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return paths, err
}

// isHidden is true of editors' lock files, and of the folders behind a mounted ConfigMap.
func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// inOrder sorts the files by path. It leaves out those that have never been good, which are nil.
func (s fileSet) inOrder() (files []*file) {
	for _, path := range slices.Sorted(maps.Keys(s)) {
		if s[path] != nil {
			files = append(files, s[path])
		}
	}
	return files
}

// merge joins the files. The path of the result is that of the first one that lists clusters.
func (s fileSet) merge() (*file, error) {
	all, listedIn := new(file), map[string]string{}
	for _, f := range s.inOrder() {
		for _, c := range f.clusters {
			if other, taken := listedIn[c.name]; taken {
				return nil, fmt.Errorf("%s: %s has a cluster with the name %q too", f.path, other, c.name)
			}
			listedIn[c.name] = f.path
		}
		if len(all.clusters) == 0 {
			all.path = f.path
		}
		all.clusters = append(all.clusters, f.clusters...)
		all.expected = append(all.expected, f.expected...)
		all.notes = append(all.notes, f.notes...)
		all.overrides = append(all.overrides, f.overrides...)
	}
	return all, nil
}
