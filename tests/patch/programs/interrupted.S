/* SPDX-License-Identifier: MIT */
/*
 * Functions that pass values in every register, the flags and the red zone, through each kind of
 * probe. round_trip() returns 0 if all of them arrive.
 */
#define SOME_FLAGS 0xcd5 /* the arithmetic ones, and the direction */
#define REGISTERS rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15

.macro function name
	.globl	\name
	.type	\name, @function
	.p2align 4
\name:	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size	\name, . - \name
.endm

.macro adjust bytes
	lea	-\bytes(%rsp), %rsp
	.cfi_adjust_cfa_offset \bytes
.endm

	.text
/* Fills the red zone, and leaves it to the functions that it jumps to. */
function first_hop
	.set	word, 1
.rept 16
	movq	$word, -8 * word(%rsp)
	.set	word, word + 1
.endr
	jmp	second_hop
end first_hop

function second_hop
	xchg	%rax, %rbx
	xchg	%rax, %rbx
	xchg	%rax, %rbx
	xchg	%rax, %rbx
	jmp	*third(%rip)
end second_hop

/* Adds the red zone up in %r15 without touching the flags. Its first instructions are short. */
function third_hop
	xchg	%rax, %rcx
	xchg	%rax, %rcx
	xchg	%rax, %r14
	.set	word, 1
.rept 16
	xchg	%rax, -8 * word(%rsp)
	lea	-word(%r15, %rax), %r15
	xchg	%rax, -8 * word(%rsp)
	.set	word, word + 1
.endr
	xchg	%rax, %r14
	ret
end third_hop

/* round_trip(flags) */
function round_trip
.irp register, rbx, rbp, r12, r13, r14, r15
	push	%\register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %\register, 0
.endr
	and	$SOME_FLAGS, %edi
	adjust	8
	mov	%rdi, (%rsp)
	push	%rdi
	.cfi_adjust_cfa_offset 8
	popfq
	.cfi_adjust_cfa_offset -8
	.set	value, 100
.irp register, REGISTERS
	mov	$value, %\register
	.set	value, value + 1
.endr
	call	first_hop
	pushfq
	.cfi_adjust_cfa_offset 8
	cld
	.set	value, 100
.irp register, REGISTERS
	sub	$value, %\register
	or	%\register, %rax
	.set	value, value + 1
.endr
	pop	%rcx
	.cfi_adjust_cfa_offset -8
	and	$SOME_FLAGS, %ecx
	xor	(%rsp), %rcx
	or	%rcx, %rax
	adjust	-8
.irp register, r15, r14, r13, r12, rbp, rbx
	pop	%\register
	.cfi_adjust_cfa_offset -8
.endr
	ret
end round_trip

	.section .data.rel.ro, "aw"
third:	.quad	third_hop

/* Where a handler sends a thread to preempt it. It is no function, so it gets no probes. */
	.section .text.preempt, "ax"
	.globl	preempted
preempted:
	ret	$128

	.section .note.GNU-stack, "", @progbits
