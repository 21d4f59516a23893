# SPDX-License-Identifier: MIT
LIB_DIRS += lib/record

# Probes keep the program's vector registers by never touching them, so the compiler may neither
# use them nor turn a loop into a call of libc.
PROBE_FLAGS := -mgeneral-regs-only -fno-builtin -fno-stack-protector -U_FORTIFY_SOURCE \
	$(if $(findstring clang,$(CC)),,-fno-tree-loop-distribute-patterns)
$(B)/lib/record/%.o: PART_FLAGS += $(PROBE_FLAGS)
