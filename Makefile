# make            the library and the command: build/libgpupool.so, build/gpupool
# make install    into PREFIX (/usr/local), under DESTDIR if it is set; make uninstall undoes it
# make dist       a tarball of the sources, in build/
# make wheel      a manylinux_2_28 wheel and an sdist, in build/dist
# make demo       a threaded workload without and with the pool
# make test       the quick tests, which need no GPU
# make test-slow  the sanitizers, the fuzzers and the other long tests that need none
# make test-gpu   the tests on the real driver
# make check-locks  Clang's analysis of who holds the lock
# make bench      the speed figures, on a GPU
# V=1             shows each command in place of its short line

BUILD ?= build
DEPS ?= build/deps
CFLAGS ?= -O2 -g
SANITIZE ?=

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes $(WERROR)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -isystem $(DEPS)/include
# A pooled call passes through a dozen small files. Not every linker can inline across them.
LTO := $(if $(SANITIZE),,$(shell echo 'int f;' | \
	$(CC) -flto=auto -shared -x c - -o /dev/null 2>/dev/null && echo -flto=auto))
SANITIZER = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -pthread $(CPPFLAGS) $(CFLAGS) $(SANITIZER)
LINK = $(CC) -pthread $(LTO) $(CFLAGS) $(SANITIZER) $(LDFLAGS)

# $(call step,WORD) starts a recipe: it makes the target's folder, and prints the short line.
IS_SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
step = $(if $(filter 1,$(V)),,@$(if $(IS_SILENT),,printf '  %-4s %s\n' $(1) $@ && ))mkdir -p $(@D) &&

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(wildcard $(1))))
folders = $(call objects,$(addsuffix /*.[cS],$(1)))

VERSION := $(shell sed -n 's/^.define GPUPOOL_VERSION "\(.*\)"/\1/p' include/gpupool.h)
# Not from VERSION: users preload this name, and every release keeps the ABI of the first.
SONAME := libgpupool.so.1

LIBRARY := $(BUILD)/libgpupool.so
COMMAND := $(BUILD)/gpupool
# symbols.mk names the archives that have libbacktrace and the demangler.
ifneq ($(filter-out clean dist uninstall wheel,$(or $(MAKECMDGOALS),all)),)
include $(BUILD)/symbols.mk
endif
CORE_OBJECTS := $(call folders,base config pool report/io report/stacks report/symbols)
REPORT_OBJECTS := $(CORE_OBJECTS) $(call folders,report/record report/caches report \
	report/analysis report/render)
LIBRARY_OBJECTS := $(REPORT_OBJECTS) $(call folders,interpose/*)
VERB_OBJECTS := $(REPORT_OBJECTS) $(call folders,command/*)
# Static, so that nothing is loaded into the host: it may need a libstdc++ of its own.
CORE_LIBRARIES = -L$(DEPS)/lib $(SYMBOL_LIBRARIES) -Wl,--wrap=dl_iterate_phdr -static-libgcc
VERB_LIBRARIES = $(CORE_LIBRARIES) -ldl -lm

.PHONY: all clean check-locks
.DELETE_ON_ERROR:
.SECONDARY:

all: $(LIBRARY) $(COMMAND) $(BUILD)/gpupool.1

# nodelete: the exit handler and the hooks already handed out must survive a dlclose().
# Bsymbolic: the address of a hook is ours, even if an earlier library exports the same name.
$(LIBRARY): $(LIBRARY_OBJECTS) interpose/hooks/exports.map
	$(call step,LD) $(LINK) -shared -o $@ $(LIBRARY_OBJECTS) $(CORE_LIBRARIES) -ldl -Wl,-soname,$(SONAME) \
		-Wl,--version-script=interpose/hooks/exports.map,--exclude-libs,ALL \
		-Wl,-z,nodelete,-z,now,-Bsymbolic-functions

$(COMMAND): $(call folders,command) $(VERB_OBJECTS)
	$(call step,LD) $(LINK) -o $@ $^ $(VERB_LIBRARIES)
$(BUILD)/obj/command/completion_scripts.o: command/completion.bash command/completion.zsh
$(BUILD)/obj/command/frameworks/python_files.o: $(wildcard command/frameworks/*.py)
$(BUILD)/obj/command/traces/plot_script.o: command/traces/plot.py
$(BUILD)/obj/report/render/page.o: $(wildcard report/render/page/*)

BACKTRACE_USER := $(call objects,report/symbols/source_location.c)
$(BACKTRACE_USER): $(BUILD)/symbols.mk
$(BACKTRACE_USER): COMPILE += $(foreach name,create_state pcinfo syminfo,\
	$(if $(BACKTRACE_PREFIX),-Dbacktrace_$(name)=$(BACKTRACE_PREFIX)backtrace_$(name)))
# The flags after the first save time on every call.
$(LIBRARY_OBJECTS): COMPILE += -fvisibility=hidden -ftls-model=initial-exec -fno-plt $(LTO)
# A counter that is stored alone and then loaded in a vector with its neighbour stalls the CPU.
$(LIBRARY_OBJECTS): COMPILE += -fno-tree-vectorize -fno-tree-slp-vectorize
# A failed assertion aborts the host, so only the tests' sanitizer builds have them.
$(LIBRARY_OBJECTS): COMPILE += $(if $(SANITIZE),,-DNDEBUG)
# A sanitizer's runtime calls dlsym and __gmon_start__ before instrumented code can run.
$(patsubst %,$(BUILD)/obj/interpose/%.o,hooks/dlsym hooks/rebind loader/loader loader/relocations): SANITIZER :=

$(BUILD)/obj/%.o: %.c Makefile | $(DEPS)/cuda.found $(DEPS)/uthash.found
	$(call step,CC) $(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	$(call step,AS) $(CC) -I. $(CPPFLAGS) -MMD -MP -c $< -o $@

FIND = CC="$(CC)" CPPFLAGS="$(CPPFLAGS)" LDFLAGS="$(LDFLAGS)" scripts/find-dependency

$(DEPS)/%.found:
	@$(FIND) $* $(DEPS)
	@touch $@

# Not in DEPS, which builds with different compilers share.
$(BUILD)/symbols.mk: scripts/find-dependency
	@mkdir -p $(@D)
	@choice=$$($(FIND) symbols $(DEPS)) && echo "$$choice" >$@

LOCKING_SOURCES = interpose/*/*.c
check-locks: | $(DEPS)/cuda.found $(DEPS)/uthash.found
	@clang $(LANGUAGE) $(CPPFLAGS) -fsyntax-only -Wno-everything -Wthread-safety \
		-Wthread-safety-negative -Werror $(LOCKING_SOURCES)

clean:
	rm -rf $(BUILD)

include install.mk tests/tests.mk tests/faults/faults.mk bench/bench.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
