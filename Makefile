# The front door. CMake does the work, in $(BUILD).
#
#   make bench [ARGS='--profile quick'] [KERNELS='all | cholesky my.c ...'] [LAUNCHER='srun -N4']
#   make test
#   make results      regenerates results/README.md from the published records
#   make install [PREFIX=/opt/nestmark]
#   make package
#
# DEPS=system fetches nothing. CMAKE_ARGS='-DNESTMARK_CUDA=OFF' reaches CMake.

BUILD ?= build
DEPS ?= fetch
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

export PATH := $(PATH):$(CURDIR)/.deps/bin
export KERNELS

.PHONY: all configure programs bench test results install package clean

all: configure
	@cmake --build $(BUILD) --parallel $(JOBS) >&2

configure:
	@[ "$(DEPS)" = system ] || cmake/fetch-deps.sh >&2
	@cmake -S . -B $(BUILD) --log-level=NOTICE -DNESTMARK_DEPS="$(if $(filter system,$(DEPS)),,$(CURDIR)/.deps)" \
	  -DNESTMARK_KERNELS="$$KERNELS" $(CMAKE_ARGS) >&2

programs: configure
	@cmake --build $(BUILD) --parallel $(JOBS) --target programs >&2

bench: programs
	@$(LAUNCHER) $(BUILD)/nestmark run $(ARGS)

test: all
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

results: programs
	@cmake --build $(BUILD) --target results >&2

install: programs
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

package: programs
	@cd $(BUILD) && cpack

clean:
	rm -rf $(BUILD)
