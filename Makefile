# Programs that Debian lacks are installed here by scripts/setup.
export LAGWATCH_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lagwatch/tools
export PATH := $(PATH):$(LAGWATCH_TOOLS)/bin:/usr/sbin

.PHONY: build demo test lint stack bench dashboards dist

# The binary, as ./lagwatch.
build:
	go build -o lagwatch .

# lagwatch on an embedded broker with scripted consumers. Needs only Go.
demo:
	@go run ./internal/cmd/demo $(ARGS)

# Every test, after installing what they need. ARGS go to `go test`; RACE=1 turns on the race detector.
test:
	scripts/setup test
	RACE=$(RACE) scripts/test $(ARGS)

lint:
	scripts/setup lint
	scripts/lint

# The demo's consumers on real Kafka, with Prometheus and Alertmanager.
stack:
	scripts/setup stack
	@go run ./internal/cmd/stack $(ARGS)

bench:
	scripts/setup kafka
	@go run ./internal/cmd/bench $(ARGS)

# Rewrites dashboards/*.json.
dashboards:
	cd dashboards/generate && go run .

# Archives and packages, in dist/.
dist:
	scripts/setup dist
	env goreleaser release --snapshot --clean
