# SPDX-License-Identifier: MIT
# Builds userland into build/. A folder with rules of its own keeps them in its build.mk.

VERSION := 0.1.0
ARCH ?=
B ?= build$(if $(ARCH),/$(ARCH))

ifeq ($(origin CC),default)
CC := gcc
endif
ifeq ($(ARCH),arm64)
CC := aarch64-linux-gnu-gcc
AR := aarch64-linux-gnu-ar
endif
# "make demo" and "make test" start before they have installed a compiler to ask.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
# C23. Debian 12's compilers, the arm64 cross compiler among them, know it only by its draft name.
c23_for = -std=$(shell $(1) -std=gnu23 -E - </dev/null >/dev/null 2>&1 && echo gnu23 || echo gnu2x)
BASE_FLAGS := $(call c23_for,$(CC)) -D_GNU_SOURCE -DPERCALL_VERSION='"$(VERSION)"' -I. -Ilib/include
Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-5s %s\n' $(1) $@)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all lib clean deps

# What the build.mk files add to.
LIB_DIRS :=		# folders whose *.c go into libpercall
LIB_TARGETS :=		# built by "make lib"
TARGETS :=		# built by "make"
TEST_TARGETS :=		# built before the tests and benchmarks run
TOOL_PACKAGES := glib-2.0	# pkg-config names for the percall command
TOOL_LIBS := -lm -pthread
TIDY_FLAGS :=		# what clang-tidy needs beyond the flags above

include $(sort $(wildcard demo/build.mk kmod/build.mk lib/*/build.mk tools/*/build.mk tests/*/build.mk))
include mk/lib.mk mk/tools.mk mk/check.mk mk/fuzz.mk mk/install.mk

all: lib $(TARGETS)
lib: $(LIB_TARGETS)

$(B)/%.o: %.c
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(PART_FLAGS) -MMD -MP -c -o $@ $<

$(B)/%.o: %.S
	$(call say,AS)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(PART_FLAGS) -MMD -MP -c -o $@ $<

deps:
	@scripts/deps build demo test bench lint

clean:
	rm -rf $(B)

-include $(shell find $(B)/lib $(B)/tools $(B)/tests -name '*.d' -type f 2>/dev/null)
