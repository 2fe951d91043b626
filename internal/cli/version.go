package cli

import (
	"runtime/debug"
	"strings"

	"github.com/prometheus/common/version"
	"golang.org/x/mod/module"
)

// fillVersion takes the version from Go's build information unless the linker has set it, as it does for packages.
func fillVersion() {
	if info, ok := debug.ReadBuildInfo(); ok && version.Version == "" {
		version.Version, version.Revision = parseModuleVersion(info.Main.Version)
	}
}

// parseModuleVersion also returns the revision that a pseudo-version holds:
// `go install module@commit` records it nowhere else.
func parseModuleVersion(moduleVersion string) (number, revision string) {
	if !strings.HasSuffix(moduleVersion, "+dirty") {
		revision, _ = module.PseudoVersionRev(moduleVersion) // a tag has none
	}
	return strings.TrimPrefix(moduleVersion, "v"), revision
}
