# Programs that Debian lacks are installed here by scripts/setup.
export LAGWATCH_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lagwatch/tools
export PATH := $(PATH):$(LAGWATCH_TOOLS)/bin:/usr/sbin
# As in a release, so that all builds share what they compile.
export CGO_ENABLED = 0

# Builds internal/dev/cmd/<target> and runs it. Under `go run` it would miss make's SIGTERM, and Ctrl-C would read as an error.
run-command = go build -o "$(LAGWATCH_TOOLS)/cmd/" ./internal/dev/cmd/$@ && exec "$(LAGWATCH_TOOLS)/cmd/$@" $(ARGS)

.PHONY: build demo test frameworks lint stack bench dashboards dist

# The binary, as ./lagwatch.
build:
	go build -o lagwatch .

# lagwatch on an embedded broker with scripted consumers. Needs only Go.
demo:
	@$(run-command)

# Every test, after installing what they need. ARGS go to `go test`; RACE=1 adds repeats, and runs under the race detector.
test: setup-test
	RACE=$(RACE) scripts/test $(ARGS)

# The tests that are too heavy for CI, such as those against real Spark and Flink, three brokers and older ones.
# They are found by their call to testbed. The S3 test needs micromamba.
frameworks: setup-test
	LAGWATCH_HEAVY=1 go test -p 1 -count 1 -timeout 60m $(heavy-packages) $(ARGS)
	CGO_ENABLED=1 go test -race -p 1 -count 1 -timeout 60m ./checkpoint ./internal/store ./internal/cli ./internal/web ./internal/e2e/cli ./internal/e2e/state $(ARGS)

heavy-packages = $(sort $(dir $(shell grep -rl --include='*_test.go' -e SkipUnlessHeavy -e testbed.Heavy .)))

lint: setup-lint
	scripts/lint

# The demo's consumers on real Kafka, with Prometheus and Alertmanager.
stack: setup-stack
	@$(run-command)

bench: setup-stack
	@$(run-command)

# Rewrites dashboards/*.json.
dashboards:
	cd dashboards/generate && go run .

# Archives and packages, in dist/.
dist: setup-dist
	env goreleaser release --snapshot --clean

# Installs the programs that a target needs.
setup-%:
	scripts/setup $*
