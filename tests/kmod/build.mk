# SPDX-License-Identifier: MIT
# The module's tests and its benchmark: static programs for each guest architecture.

GUEST_SOURCES := $(wildcard tests/kmod/guest/*.c)
GUEST_HEADERS := $(wildcard tests/kmod/guest/*.h) kmod/percall_abi.h
guest_cc = $(subst arm64,aarch64,$*)-linux-gnu-gcc
guest_link = $(guest_cc) $(call c23_for,$(guest_cc)) $(filter-out -std=%,$(BASE_FLAGS)) $(WARNINGS) \
	-Wno-unused-parameter -O2 -static -pthread -o $@ $(filter %.c,$^)

TEST_TARGETS += $(foreach arch,x86_64 arm64,$(B)/tests/kmod/cases-$(arch) \
	$(B)/tests/kmod/switch-cost-$(arch))

$(B)/tests/kmod/cases-%: $(GUEST_SOURCES) $(GUEST_HEADERS)
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(guest_link)

$(B)/tests/kmod/switch-cost-%: tests/kmod/switch_cost.c tests/kmod/guest/set.c \
		tests/kmod/guest/machine.c $(GUEST_HEADERS)
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(guest_link)
