# Go fetches this toolchain by itself, even where an older one is set to GOTOOLCHAIN=local.
export GOTOOLCHAIN := $(shell sed -n 's/^toolchain //p' go.mod)
export CGO_ENABLED := 0
export GOFLAGS := -buildvcs=false -trimpath

# Conda prefixes that .ci/install creates: one with ONNX Runtime, FMPy, python-control and the Python tools, and one with the newest ffmpeg.
CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/doppel
export DOPPEL_CLIENTS ?= $(CACHE)/clients
export DOPPEL_FFMPEG ?= $(CACHE)/ffmpeg
PYTHON ?= $(DOPPEL_CLIENTS)/bin/python

# The folder of public recordings that docs/accuracy.md lists.
export DOPPEL_REAL ?= $(wildcard ../shared/real)

PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
LDFLAGS = -s -w -X main.version=$(VERSION)

.PHONY: build demo test lint test-race test-arm64 test-wasm cross test-clients test-ffmpeg test-walks pictures accuracy accuracy-quick bench bench-runtime bench-training gpu-check bin/gpu-check.gz models install dist clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/doppel .

# macOS and Windows always have a display. Elsewhere the environment names it.
HAS_DISPLAY = $(DISPLAY)$(filter Darwin Windows_NT,$(OS) $(shell uname -s))

demo: build
	mkdir -p out
	bin/doppel train damped-pendulum -o out/demo.doppel
	$(if $(HAS_DISPLAY),bin/doppel view out/demo.doppel,bin/doppel view out/demo.doppel -o out/demo.gif)
	$(if $(HAS_DISPLAY),,@echo "There is no display, so the comparison is in out/demo.gif")

test:
	go test ./...

# The Python, as seen from bench/accuracy, whose settings it all keeps to.
SCRIPTS = . ../large_field.py ../../examples/lqr

lint:
	@files=$$("$$(go env GOROOT)/bin/gofmt" -l .) && test -z "$$files" || { echo "run gofmt on: $$files"; exit 1; }
	go vet ./...
	go tool staticcheck ./...
	cd bench/accuracy && '$(PYTHON)' -m ruff check --config pyproject.toml $(SCRIPTS) && \
		'$(PYTHON)' -m ruff format --check --config pyproject.toml $(SCRIPTS) && '$(PYTHON)' -m mypy $(SCRIPTS)

# The race detector needs cgo.
test-race:
	CGO_ENABLED=1 go test -race ./learned

test-arm64:
	GOARCH=arm64 go test -exec qemu-aarch64 ./learned/internal/tape/...

test-wasm:
	GOOS=js GOARCH=wasm go test -exec "$$(go env GOROOT)/lib/wasm/go_js_wasm_exec" ./learned/internal/tape

# The package that hosts embed builds everywhere.
cross:
	for platform in $(PLATFORMS) js-wasm wasip1-wasm; do \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} go build ./learned || exit; \
	done
	GOOS=js GOARCH=wasm go build -tags purego ./learned

test-clients:
	go test -count=1 -tags clients ./learned/export
	go test -count=1 -tags clients -run Clients ./internal/cli

# make test uses the ffmpeg on the PATH. This runs the tests of video again with the one in DOPPEL_FFMPEG.
test-ffmpeg:
	'$(DOPPEL_FFMPEG)/bin/ffmpeg' -version >/dev/null
	PATH='$(DOPPEL_FFMPEG)/bin':"$$PATH" go test -count=1 ./internal/recording/...

# make test follows the manual's walks through a log and a simulation. This follows the slower one, through a video.
test-walks:
	go test -count=1 ./internal/cli -run WalkThroughAVideo -video-walk

# Draws the walks' pictures again, and brings the numbers that they show up to date. The last line draws the viewer's own.
pictures: build
	go test -count=1 ./internal/cli -run WalkThrough -video-walk -redraw
	bin/doppel view double-pendulum --run 3 --speed 0.5 --seconds 7 --size 768x480 -o docs/viewer.gif

# CASES names cases or groups, and OPTIONS holds further flags: see docs/accuracy.md.
SEED ?= 0
ACCURACY = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 '$(PYTHON)' bench/accuracy/main.py --seed $(SEED) $(OPTIONS)
QUICK = damped-pendulum driven-pendulum burgers arm-points klein-points dead_time feed_through resonances many_paths \
	logistic_map lorenz bouncing_ball stiff_reaction

accuracy: build
	$(ACCURACY) $(CASES)

accuracy-quick: build
	$(ACCURACY) --untimed $(QUICK)

# The two parts run one after the other, even under make -j.
bench:
	$(MAKE) bench-runtime
	$(MAKE) bench-training

# MODELS lists model files to time in place of the bundled ones.
bench-runtime:
	go run ./bench $(MODELS)

# MEASURED is the folder of the measured double pendulum. Both sides get the same core.
bench-training:
	go build -o bin/bench-training ./bench/training
	$(if $(shell command -v taskset),taskset -c 0) bin/bench-training '$(MEASURED)'

# A machine with no Go runs the binary that was brought to it, plain or gzipped.
gpu-check: $(if $(shell command -v go),bin/gpu-check.gz)
	@test -f bin/gpu-check -o -f bin/gpu-check.gz || { echo "there is no Go here: run make bin/gpu-check.gz on a machine that has it, and copy that file"; exit 1; }
	@if test ! -f bin/gpu-check -o bin/gpu-check.gz -nt bin/gpu-check; then gzip -dkf bin/gpu-check.gz; fi
	@chmod +x bin/gpu-check
	bin/gpu-check

bin/gpu-check.gz:
	GOOS=linux go build -ldflags '-s -w' -o bin/gpu-check ./bench/gpucheck
	gzip -kf bin/gpu-check

# Trains every bundled model again, from its scenario.
models: build
	for model in assets/models/*.doppel; do \
		bin/doppel train assets/scenarios/$$(basename $$model .doppel).toml -o $$model || exit; \
	done

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/doppel '$(DESTDIR)$(PREFIX)/bin/doppel'

dist: $(addprefix dist-,$(PLATFORMS))

dist-%: NAME = doppel-$(VERSION)-$*
dist-%:
	rm -rf dist/$(NAME) dist/$(NAME).zip
	mkdir -p dist/$(NAME)
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go build -ldflags '$(LDFLAGS)' -o dist/$(NAME)/ .
	cp -R LICENSE README.md docs dist/$(NAME)/
	cd dist && $(if $(filter windows-%,$*),zip -qr $(NAME).zip,tar -czf $(NAME).tar.gz) $(NAME)
	rm -r dist/$(NAME)

clean:
	rm -rf bin dist out
