# SPDX-License-Identifier: MIT
# What the agents for managed runtimes share. Each agent is built if its runtime's headers are here.

AGENT_PARTS = $(call objects,lib/agent) $(B)/libpercall.so
link_agent = $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o %.so,$^) -Wl,-soname,$(@F) \
	-Wl,-rpath,'$$ORIGIN' -Wl,-z,now,-z,nodelete,-z,noexecstack

$(B)/lib/agent/%.o: PART_FLAGS += -fvisibility=hidden
