# SPDX-License-Identifier: MIT
# libopagent.so.1 stands in for OProfile's library of that name.

LIB_TARGETS += $(B)/libopagent.so.1

$(B)/libopagent.so.1: $(B)/lib/opagent/opagent.o lib/opagent/opagent.map $(B)/libpercall.a
	$(call say,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $< $(B)/libpercall.a -Wl,-soname,$(@F) \
		-Wl,--version-script=lib/opagent/opagent.map -Wl,-z,defs,-z,nodelete,-z,noexecstack
