# SPDX-License-Identifier: MIT
# libpercall-preload.so: what "percall run" loads beside libpercall. All that stands in for a
# function of libc is here, so that linking or injecting libpercall interposes nothing.

PRELOAD_OBJECTS = $(call objects,lib/preload)
LIB_TARGETS += $(B)/libpercall-preload.so

$(B)/lib/preload/%.o: PART_FLAGS += -fvisibility=hidden

.SECONDEXPANSION:
$(B)/libpercall-preload.so: $$(PRELOAD_OBJECTS) $(B)/libpercall.so
	$(call say,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -Wl,-z,now,-z,defs,-z,noexecstack
