# The manual page, make install and uninstall, make dist and make wheel.

PREFIX ?= /usr/local
LDCONFIG ?= ldconfig

.PHONY: install uninstall dist wheel

# The command finds the library in ../lib, so the layout is fixed and the whole can be moved.
# Not every shell expands the tilde in PREFIX=~/.local.
ROOT = $(patsubst ~/%,$(HOME)/%,$(DESTDIR)$(PREFIX)/)
RELEASE := gpupool-$(VERSION)
BASH_COMPLETION := share/bash-completion/completions/gpupool
ZSH_COMPLETION := share/zsh/site-functions/_gpupool
MANUAL := README.md CHANGELOG.md CONTRIBUTING.md LICENSE $(wildcard docs/*.md docs/*.png docs/*.svg)

# So that a bare LD_PRELOAD=libgpupool.so is found, where PREFIX is one of the system's.
REFRESH_LOADER = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then $(LDCONFIG) || true; fi

$(BUILD)/gpupool.1: docs/gpupool.1.in docs/options.md include/gpupool.h scripts/make-man-page
	$(call step,MAN) scripts/make-man-page $(VERSION) >$@

# The library's file has no version in its name, so its path survives an upgrade. Two older copies
# could still be loaded: the first release's, which had one, and pip's, which the command prefers.
install: all
	install -D -m 755 $(COMMAND) "$(ROOT)bin/gpupool"
	install -D -m 755 $(LIBRARY) "$(ROOT)lib/$(SONAME)"
	ln -sf $(SONAME) "$(ROOT)lib/libgpupool.so"
	rm -f "$(ROOT)lib/$(SONAME)".* "$(ROOT)bin/libgpupool.so"
	install -D -m 644 include/gpupool.h "$(ROOT)include/gpupool.h"
	install -D -m 644 $(BUILD)/gpupool.1 "$(ROOT)share/man/man1/gpupool.1"
	install -D -m 644 command/completion.bash "$(ROOT)$(BASH_COMPLETION)"
	install -D -m 644 command/completion.zsh "$(ROOT)$(ZSH_COMPLETION)"
	for file in $(MANUAL); do install -D -m 644 $$file "$(ROOT)share/doc/gpupool/$$file" || exit; done
	$(REFRESH_LOADER)

uninstall:
	rm -f "$(ROOT)bin/gpupool" "$(ROOT)lib/libgpupool.so" "$(ROOT)lib/$(SONAME)" \
		"$(ROOT)lib/$(SONAME)".* "$(ROOT)include/gpupool.h" "$(ROOT)share/man/man1/gpupool.1"
	rm -f "$(ROOT)$(BASH_COMPLETION)" "$(ROOT)$(ZSH_COMPLETION)"
	rm -rf "$(ROOT)share/doc/gpupool"
	$(REFRESH_LOADER)

# The files that git tracks, as they are now. The same files give the same tarball.
dist:
	@[ -e .git ] || { echo "make dist needs a git checkout." >&2; exit 1; }
	@mkdir -p $(BUILD)
	git ls-files -z | tar --null -T - --transform 's,^,$(RELEASE)/,' --owner=0 --group=0 \
		--mode=go-w,a+rX --mtime=@$$(git log -1 --format=%ct) -I 'gzip -n' -cf $(BUILD)/$(RELEASE).tar.gz

wheel:
	@packaging/wheel/build-manylinux $(BUILD)/dist $(DEPS)
