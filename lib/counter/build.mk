# SPDX-License-Identifier: MIT
LIB_DIRS += lib/counter lib/set

# Patched probes save only the general registers before they call in here, so the compiler must
# neither use the others nor turn a loop into a call to libc.
$(B)/lib/counter/%.o: PART_FLAGS += -mgeneral-regs-only -fno-builtin

# libpfm4's headers serve every architecture, but a cross compiler does not look where they are.
$(B)/lib/set/pfm.o: PART_FLAGS += -idirafter /usr/include
