# SPDX-License-Identifier: MIT
LIB_DIRS += lib/patch

# Probes keep every register, and call their slow halves from inline assembly.
$(B)/lib/patch/probes_x86_64.o: PART_FLAGS += -O2 -mgeneral-regs-only -mno-red-zone -fno-plt \
	-fomit-frame-pointer -fno-stack-protector -fno-sanitize=all -fno-tree-loop-distribute-patterns
