// Command generate writes the Grafana dashboards. It is a module of its own so that the
// exporter does not depend on Grafana's SDK.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"path/filepath"
)

func main() {
	dir := flag.String("dir", "..", "the folder to write to")
	flag.Parse()
	for name, builder := range map[string]*classic{"overview.json": overview(), "group.json": group()} {
		if err := write(filepath.Join(*dir, name), builder); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

func write(path string, builder *classic) error {
	board, err := builder.Build()
	if err != nil {
		return err
	}
	for i, item := range board.Panels {
		if id := uint32(i + 1); item.Panel != nil {
			item.Panel.Id = &id
		} else {
			item.RowPanel.Id = id
		}
	}
	text, err := json.MarshalIndent(board, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
