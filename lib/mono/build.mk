# SPDX-License-Identifier: MIT
# The agent for Mono. It takes Mono's functions from the program that loads it.

MONO_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I mono-2 2>/dev/null))

ifneq ($(if $(ARCH),,$(MONO_FLAGS)),)
TARGETS += $(B)/libpercall-mono.so
TIDY_FLAGS += $(MONO_FLAGS)
$(B)/lib/mono/%.o: PART_FLAGS += $(MONO_FLAGS) -fvisibility=hidden

.SECONDEXPANSION:
$(B)/libpercall-mono.so: $$(call objects,lib/mono) $$(AGENT_PARTS)
	$(call say,LD)
	$(Q)$(link_agent)
endif
