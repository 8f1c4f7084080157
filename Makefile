# The front door. CMake does the work, in $(BUILD).
#
#   make bench [ARGS='--profile quick'] [KERNELS='all | cholesky my.c ...'] [LAUNCHER='srun -N4']
#   make test
#   make results      regenerates results/README.md from the published records
#   make install [PREFIX=/opt/nestmark]
#   make package
#
# DEPS=system fetches nothing. CMAKE_ARGS='-DNESTMARK_CUDA=OFF' reaches CMake. VERBOSE=1 shows the build's output.

BUILD ?= build
DEPS ?= fetch
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

export PATH := $(PATH):$(CURDIR)/.deps/bin
export KERNELS

quietly = cmake/quietly.sh $(BUILD)/$(1).log $(2)

.PHONY: all configure programs bench test results install package clean

all: configure
	@$(call quietly,build,Building) cmake --build $(BUILD) --parallel $(JOBS)

configure:
	@[ "$(DEPS)" = system ] || cmake/fetch-deps.sh >&2
	@$(call quietly,configure,Configuring) cmake -S . -B $(BUILD) --log-level=NOTICE \
	  -DNESTMARK_DEPS="$(if $(filter system,$(DEPS)),,$(CURDIR)/.deps)" \
	  -DNESTMARK_KERNELS="$$KERNELS" $(CMAKE_ARGS)

programs: configure
	@$(call quietly,build,Building) cmake --build $(BUILD) --parallel $(JOBS) --target programs

bench: programs
	@$(LAUNCHER) $(BUILD)/nestmark run $(ARGS)

test: all
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

results: programs
	@$(call quietly,results,Reporting) cmake --build $(BUILD) --target results

install: programs
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

package: programs
	@cd $(BUILD) && cpack

clean:
	rm -rf $(BUILD)
