# SPDX-License-Identifier: MIT
# Prints a program of COUNT functions in assembly, each like a small C function of some 250 bytes.
BEGIN {
	print ".text; .globl main; .type main, @function"
	print "main: .cfi_startproc; xor %eax, %eax; ret; .cfi_endproc; .size main, . - main"
	for (i = 0; i < COUNT; i++) {
		printf ".p2align 4; .type f%d, @function; f%d: .cfi_startproc\n", i, i
		print "push %rbx; .cfi_def_cfa_offset 16; mov %rdi, %rbx; test %rdi, %rdi; jz 2f"
		printf ".rept 7\nmov 8(%%rbx), %%rdi; lea 3(%%rax), %%esi; call f%d\n", (i * 7919) % COUNT
		print "add %rax, 16(%rbx); cmp $1000, %eax; jg 1f; imul %esi, %eax\n1:\n.endr"
		print "mov %rbx, %rdi; call strlen@plt; test %eax, %eax; jz 2f"
		printf "pop %%rbx; .cfi_def_cfa_offset 8; jmp f%d\n", (i * 104729) % COUNT
		print "2: .cfi_def_cfa_offset 16; xor %eax, %eax; pop %rbx; .cfi_def_cfa_offset 8; ret"
		printf ".cfi_endproc; .size f%d, . - f%d\n", i, i
	}
	print ".section .note.GNU-stack, \"\", @progbits"
}
