# SPDX-License-Identifier: MIT
# Installing and packaging. Installed files find each other by relative paths, so they can be moved.

.PHONY: install uninstall deb FORCE

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

# $(call place,PATH): quoted for the shell, with a leading ~ that the user's shell left as it was.
place = '$(DESTDIR)$(if $(filter ~ ~/%,$(firstword $(1))),$(subst ^~,$(HOME),^$(1)),$(1))'
relative = $(shell realpath -ms --relative-to=$(call place,$(1)) $(call place,$(2)))

# The command is built again only if the way from it to its libraries changes.
$(B)/libdir: FORCE
	@mkdir -p $(@D)
	@way='$(call relative,$(BINDIR),$(LIBDIR))'; [ "$$(cat $@ 2>&1)" = "$$way" ] || echo "$$way" >$@
$(B)/tools/util/self.o: $(B)/libdir
$(B)/tools/util/self.o: PART_FLAGS += -DPERCALL_LIBDIR='"$(call relative,$(BINDIR),$(LIBDIR))"'

# Compilers and the loader search /usr anyway, and pkg-config leaves out only its plain names.
ifeq ($(PREFIX),/usr)
PC_PLACES = s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@LIBDIR@|$(LIBDIR)|; s|@RPATH@||
else
PC_PLACES = s|@INCLUDEDIR@|$${libdir}/$(call relative,$(LIBDIR),$(INCLUDEDIR))|; \
	s|@LIBDIR@|$${pcfiledir}/..|; s|@RPATH@| -Wl,-rpath,$${libdir}|
endif
CMAKE_PLACES = s|@INCLUDEDIR@|$(call relative,$(LIBDIR),$(INCLUDEDIR))|

AGENTS := libpercall-jvm.so libpercall-mono.so
PRIVATE_LIBS := libpercall-preload.so libopagent.so.1
REAL_NAME := libpercall.so.$(VERSION)

# $(call each_file,VERB): calls VERB_copy, VERB_link or VERB_fill with a source, a destination and a
# mode or sed script. Install and uninstall both go by this list.
define each_file
$(call $(1)_copy,$(B)/percall,$(BINDIR)/percall,755)
$(call $(1)_copy,$(B)/$(SONAME),$(LIBDIR)/$(REAL_NAME),644)
$(call $(1)_link,$(REAL_NAME),$(LIBDIR)/$(SONAME))
$(call $(1)_link,$(SONAME),$(LIBDIR)/libpercall.so)
$(call $(1)_copy,$(B)/libpercall.a,$(LIBDIR)/libpercall.a,644)
$(foreach file,$(2),$(call $(1)_copy,$(B)/$(file),$(LIBDIR)/percall/$(file),644)$(newline))
$(call $(1)_link,../$(SONAME),$(LIBDIR)/percall/$(SONAME))
$(foreach file,$(wildcard lib/include/*.h lib/include/percall/*.h),\
	$(call $(1)_copy,$(file),$(INCLUDEDIR)/$(file:lib/include/%=%),644)$(newline))
$(call $(1)_fill,lib/percall.pc.in,$(LIBDIR)/pkgconfig/percall.pc,$(PC_PLACES))
$(foreach file,percall-config.cmake percall-config-version.cmake,\
	$(call $(1)_fill,packaging/cmake/$(file),$(LIBDIR)/cmake/percall/$(file),$(CMAKE_PLACES))$(newline))
$(foreach n,1 3 4,$(call $(1)_copy,docs/man/percall.$(n),$(DATADIR)/man/man$(n)/percall.$(n),644)$(newline))
$(foreach name,$(API_NAMES),$(call $(1)_link,percall.3,$(DATADIR)/man/man3/$(name).3)$(newline))
$(call $(1)_copy,packaging/completion/percall.bash,$(DATADIR)/bash-completion/completions/percall,644)
$(call $(1)_copy,packaging/completion/percall.zsh,$(DATADIR)/zsh/site-functions/_percall,644)
endef

define newline


endef
API_NAMES = $(shell sed -n '/^\.SH NAME/,/\\-/p' docs/man/percall.3 | grep -oiE 'percall_\w+')

install_copy = $(Q)install -D -m $(3) $(1) $(call place,$(2))
install_link = $(Q)ln -sfn $(1) $(call place,$(2))
install_fill = $(Q)sed '$(3); s|@VERSION@|$(VERSION)|' $(1) | install -D -m 644 /dev/stdin $(call place,$(2))
uninstall_copy = $(Q)rm -f $(call place,$(2))
uninstall_link = $(uninstall_copy)
uninstall_fill = $(uninstall_copy)

install: all
	$(call each_file,install,$(PRIVATE_LIBS) $(filter $(AGENTS),$(notdir $(TARGETS))))

uninstall:
	$(call each_file,uninstall,$(PRIVATE_LIBS) $(AGENTS))
	$(Q)for folder in $(call place,$(LIBDIR)/percall) $(call place,$(LIBDIR)/cmake/percall) \
		$(call place,$(INCLUDEDIR)/percall); do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; \
	done

# Built from a copy, to keep the tree clean. The packages are left in $(B)/deb.
deb:
	@scripts/deps build deb
	rm -rf $(B)/deb && mkdir -p $(B)/deb/percall
	cp -a Kbuild LICENSE LICENSES Makefile $(wildcard *.md) debian docs kmod lib mk packaging tools \
		$(B)/deb/percall
	[ -z "$$DEBEMAIL" ] || scripts/set-maintainer $(B)/deb/percall/debian
	cd $(B)/deb/percall && env -u MAKEFLAGS -u MAKELEVEL -u B dpkg-buildpackage -b --no-sign
	@ls $(B)/deb/*.deb
