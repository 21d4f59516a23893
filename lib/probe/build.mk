# SPDX-License-Identifier: MIT
LIB_DIRS += lib/probe

$(B)/lib/probe/rehearse.o: PART_FLAGS += -finstrument-functions
$(B)/lib/probe/hooks.o $(B)/lib/probe/macros.o: PART_FLAGS += -fno-plt
