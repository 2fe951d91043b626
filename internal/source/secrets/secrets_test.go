package secrets

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPasswordFileAsEditorsSaveIt(t *testing.T) {
	for name, content := range map[string]string{
		"plain": "pä", "a line": "pä\n", "Notepad": "\uFEFFpä\r\n", "PowerShell": "\xff\xfep\x00\xe4\x00\r\x00\n\x00",
	} {
		path := filepath.Join(t.TempDir(), "password")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadText(path); got != "pä" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
