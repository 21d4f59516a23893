# SPDX-License-Identifier: MIT
LIB_DIRS += lib/probe

$(B)/lib/probe/rehearse.o: PART_FLAGS += -finstrument-functions
