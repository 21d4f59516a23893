# SPDX-License-Identifier: MIT
LIB_DIRS += lib/link

# Patched probes save only the general registers before they ask for a segment.
$(B)/lib/link/%.o: PART_FLAGS += -mgeneral-regs-only -fno-tree-loop-distribute-patterns
