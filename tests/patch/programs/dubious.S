/* SPDX-License-Identifier: MIT */
/*
 * Code that cannot be taken at face value. Each function that dubious.c calls computes something
 * else, or crashes, if an edit goes where it seems to be safe.
 */
#define BEGIN(name) .p2align 4; .globl name; .type name, @function; name:
#define END(name) .size name, . - name

/* It looks like two instructions and a ret, which is room for a probe. */
#define DATA .byte 0x48, 0x31, 0xc0, 0x48, 0x31, 0xc0, 0x90, 0xc3

	.text
/* Code with no symbol, after data that swallows its jump into another function's first bytes. */
BEGIN(hidden_host)
	inc	%rdi
.Lhost_3:
	lea	300(%rdi), %rax
	ret
END(hidden_host)

BEGIN(enters_hidden)
	lea	.Lhidden(%rip), %rax
	jmp	*%rax
END(enters_hidden)
	.p2align 4
	.byte	0x48, 0xb8
.Lhidden:
	{disp32} jmp .Lhost_3
	.byte	0, 0, 0

/* Code with no symbol that reads data in a function. */
BEGIN(read_by_hidden)
	lea	1(%rdi), %rax
	test	%rdi, %rdi
	js	.Lread
	ret
.Lread:	DATA
END(read_by_hidden)

BEGIN(enters_reader)
	jmp	.Lreader
END(enters_reader)
	.p2align 4
.Lreader:
	mov	.Lread(%rip), %rax
	ret

/* An unrolled loop, whose jump is far from the sum that it goes by. */
BEGIN(unrolled)
	and	$3, %edi
	lea	1f(%rip), %rdx
	lea	(%rdx, %rdi, 2), %rdx
	xor	%eax, %eax
	jmp	2f
1:	inc	%eax; inc %eax; inc %eax; inc %eax
	ret
2:	jmp	*%rdx
END(unrolled)

/* A table in a form that no compiler has. */
BEGIN(odd_table)
	and	$3, %edi
	lea	.Lshorts(%rip), %rdx
	movzwl	(%rdx, %rdi, 2), %edx
	add	.Lbase(%rip), %rdx
	xor	%eax, %eax
	jmp	*%rdx
.L0:	inc	%eax
.L1:	inc	%eax
.L2:	inc	%eax
.L3:	ret
END(odd_table)

/* Data after a call, which the callee reads and steps over. */
BEGIN(takes_inline)
	mov	(%rsp), %rax
	mov	(%rax), %rax
	addq	$8, (%rsp)
	ret
END(takes_inline)

BEGIN(gives_inline)
	call	takes_inline
	DATA
	add	%rdi, %rax
	ret
END(gives_inline)

BEGIN(pops_inline)
	pop	%rdx
	mov	(%rdx), %rax
	add	$8, %rdx
	jmp	*%rdx
END(pops_inline)

BEGIN(gives_to_pop)
	call	pops_inline
	DATA
	add	%rdi, %rax
	ret
END(gives_to_pop)

/* A table that is read backwards from the code after it, as Haskell's are. */
BEGIN(before_table)
	lea	2(%rdi), %rax
	ret
	.fill	3, 1, 0xcc
	DATA
END(before_table)
BEGIN(after_table)
	lea	3(%rdi), %rax
	ret
END(after_table)

BEGIN(reads_backwards)
	mov	.Lafter(%rip), %rax
	mov	-8(%rax), %rax
	ret
END(reads_backwards)

/* Data that only a pointer leads to. */
BEGIN(pointed_into)
	lea	4(%rdi), %rax
	ret
.Lpointed: DATA
END(pointed_into)

BEGIN(reads_by_pointer)
	mov	.Lpointer(%rip), %rax
	mov	(%rax), %rax
	ret
END(reads_by_pointer)

/* A function that has a jump through a register, and data that it takes the address of. */
BEGIN(data_and_jump)
	lea	1f(%rip), %rax
	mov	(%rax), %rdi
	lea	hidden_host(%rip), %rax
	jmp	*%rax
1:	DATA
END(data_and_jump)

/* A call at the very end that does come back, into padding that a neighbour would like to have. */
BEGIN(calls_and_runs_on)
	call	after_table
END(calls_and_runs_on)
	.fill	160, 1, 0x90
BEGIN(run_into)
	lea	5(%rax, %rdi), %rax
	ret
END(run_into)
	.type	cramped, @function
cramped:
	xor	%eax, %eax
	ret
END(cramped)
	.type	next_to_cramped, @function
next_to_cramped:
	mov	$1, %eax
	ret
END(next_to_cramped)

BEGIN(jumps_by_ret)
	lea	hidden_host(%rip), %rax
	push	%rax
	ret
END(jumps_by_ret)

/* A word below the stack pointer, which is read through a pointer just before a call. */
BEGIN(lends_below)
	mov	%rdi, -8(%rsp)
	lea	-8(%rsp), %rdi
	jmp	borrows_below
END(lends_below)

BEGIN(borrows_below)
	mov	(%rdi), %rdi
	call	after_table
	ret
END(borrows_below)

/* A place in the middle that only a table of distances from themselves names. */
BEGIN(listed_host)
	inc	%rdi
.Llisted:
	lea	500(%rdi), %rax
	ret
END(listed_host)

BEGIN(enters_listed)
	mov	.Llist_at(%rip), %rax
	movslq	(%rax), %rdx
	add	%rdx, %rax
	jmp	*%rax
END(enters_listed)

/* Conditional and short jumps to a return thunk. */
BEGIN(returns_by_thunk)
	mov	%rdi, %rax
	test	$1, %al
	jz	__x86_return_thunk
	inc	%rax
	jmp	__x86_return_thunk
END(returns_by_thunk)

BEGIN(__x86_return_thunk)
	.hidden	__x86_return_thunk
	ret
END(__x86_return_thunk)

	.section places, "a"
	.p2align 2
.Llist:	.long	.Llisted - .

	.section .rodata
.Lshorts: .short .L0 - odd_table, .L1 - odd_table, .L2 - odd_table, .L3 - odd_table

	.data
.Lbase:	.quad	odd_table
.Lafter: .quad	after_table
.Lpointer: .quad .Lpointed
.Llist_at: .quad .Llist
	.section .note.GNU-stack, "", @progbits
