# SPDX-License-Identifier: MIT
TOOL_LIBS += -lZydis

ifeq ($(MACHINE),x86_64)
$(B)/tools/patch/decode.o: PART_FLAGS += -mpopcnt
endif
