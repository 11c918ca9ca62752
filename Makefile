PREFIX ?= /usr/local
TOPOLOGY ?= routed
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo development)

LINT_VERSION := v2.15.0
LINT := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rocedoc/golangci-lint-$(LINT_VERSION)/golangci-lint

export CGO_ENABLED := 0

.PHONY: build run install test linter lint docs lab lab-shell bench clean

build:
	go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/rocedoc ./cmd/rocedoc

# Statuses 1 and 2 are findings about the host, not a failure to run.
run: build
	@bin/rocedoc $(ARGS) || [ $$? -lt 3 ]

install: build
	install -D -m 755 bin/rocedoc '$(DESTDIR)$(PREFIX)/bin/rocedoc'

test:
	go test ./...

linter: $(LINT)

lint: linter
	go build ./...
	go vet -tags lab ./...
	$(LINT) run ./...

$(LINT):
	GOBIN=$(dir $(LINT)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# Rewrites the check reference and the README's screenshot.
docs:
	go test ./cmd/rocedoc -count=1 -run TestGeneratedDocs -update

lab:
	internal/lab/image/prepare
	go test -tags lab -count=1 -timeout 40m -v ./internal/labtest

lab-shell:
	@go run ./internal/lab/shell $(TOPOLOGY)

bench:
	internal/lab/image/prepare
	go test -tags lab -p 1 -count=1 -timeout 40m -run '^$$' -bench . -benchtime 1x ./internal/engine ./internal/labtest

clean:
	rm -rf bin
