/* SPDX-License-Identifier: MIT */
/* percall_own_stack_call(); see own_stack.h. */
#include "lib/record/assembly.h"
#include "lib/record/own_stack.h"

#include <sys/syscall.h>

#define SIG_SETMASK 2
#define DIRECTION_FLAG 0x400

/* In struct own_stack. */
#define PROGRAM_SP 0
#define SAVED(n) (8 + 8 * (n))
#define OLD_MASK SAVED(8)
#define FULL_MASK SAVED(9)
#define MASKED SAVED(10)

.macro keep_in base
	mov	%rcx, SAVED(0)(\base)
	mov	%r8, SAVED(1)(\base)
	mov	%r9, SAVED(2)(\base)
	mov	%r10, SAVED(3)(\base)
	mov	%r11, SAVED(4)(\base)
.endm

.macro take_from base
	mov	SAVED(0)(\base), %rcx
	mov	SAVED(1)(\base), %r8
	mov	SAVED(2)(\base), %r9
	mov	SAVED(3)(\base), %r10
	mov	SAVED(4)(\base), %r11
.endm

/* DW_CFA_def_cfa_expression: the word at \offset(%rsp), plus 8 */
.macro program_sp_at offset
	.cfi_escape 0x0f, 5, 0x77, \offset, 0x06, 0x23, 8
.endm

/* Makes the call that was asked for. Returns with the direction flag as it was. */
.macro call_function on_own_stack
	mov	%rdx, %rax
	mov	%rcx, %rdx
	mov	%r8, %rcx
	pushfq
.if \on_own_stack
	program_sp_at 8
.endif
	pop	%r8
.if \on_own_stack
	program_sp_at 0
.endif
	test	$DIRECTION_FLAG, %r8d
	jz	8f
	cld
	call	*%rax
	std
	jmp	9f
8:	call	*%rax
9:
.endm

/* Sets the signal mask to the word at \new(%r9), and saves the old one at \old. */
.macro set_mask new, old
	mov	$SIG_SETMASK, %edi
	lea	\new(%r9), %rsi
	lea	\old(%r9), %rdx
	mov	$8, %r10d
	mov	$SYS_rt_sigprocmask, %eax
	syscall
.endm

	.section percall_probes, "ax", @progbits
	.p2align 6
function percall_own_stack_call
	cmpb	$0, percall_own_stack_enabled(%rip)
	je	percall_stay
	mov	percall_own_stack_user@gottpoff(%rip), %rax
	mov	%fs:OWN_CURRENT(%rax), %rax
	test	%rax, %rax
	jz	.Lborrow
	cmpq	$0, PROGRAM_SP(%rax)
	jne	percall_stay
.Lclaim:
	mov	%rsp, PROGRAM_SP(%rax)
.Lclaimed:
	keep_in	%rax
	mov	percall_own_stack_user@gottpoff(%rip), %r9
	mov	%rsp, %r10
	sub	%fs:OWN_ALTERNATE(%r9), %r10
	cmp	%fs:OWN_ALTERNATE_BYTES(%r9), %r10
	jb	.Lblock
.Lswitch:
	mov	%rax, %rsp
	program_sp_at 0
	call_function 1
	mov	%rsp, %rax
	mov	PROGRAM_SP(%rax), %rsp
	.cfi_def_cfa %rsp, 8
	cmpb	$0, MASKED(%rax)
	jne	.Lunblock
.Lrelease:
	take_from %rax
	movq	$0, PROGRAM_SP(%rax)
	ret

	/* %rdx is saved below the stack pointer, where no caller of ours keeps anything. */
.Lborrow:
	mov	%rdx, -8(%rsp)
	.set	spare, 0
.rept OWN_STACK_SPARES
	mov	percall_own_stack_spares + 8 * spare(%rip), %rdx
	xor	%eax, %eax
	lock cmpxchg %rsp, PROGRAM_SP(%rdx)
	je	.Lborrowed
	.set	spare, spare + 1
.endr
	mov	-8(%rsp), %rdx
	jmp	percall_stay
.Lborrowed:
	mov	%rdx, %rax
	mov	-8(%rsp), %rdx
	jmp	.Lclaimed

.Lblock:
	mov	%rax, %r9
	mov	%rdi, SAVED(5)(%r9)
	mov	%rsi, SAVED(6)(%r9)
	mov	%rdx, SAVED(7)(%r9)
	movq	$-1, FULL_MASK(%r9)
	set_mask FULL_MASK, OLD_MASK
	test	%eax, %eax
	sete	MASKED(%r9)
	mov	%r9, %rax
	mov	SAVED(0)(%rax), %rcx
	mov	SAVED(5)(%rax), %rdi
	mov	SAVED(6)(%rax), %rsi
	mov	SAVED(7)(%rax), %rdx
	jmp	.Lswitch
.Lunblock:
	mov	%rax, %r9
	movb	$0, MASKED(%r9)
	set_mask OLD_MASK, FULL_MASK
	mov	%r9, %rax
	jmp	.Lrelease
label percall_own_stack_call_end
end percall_own_stack_call

/* The same call on the program's stack, when there is no other. */
function percall_stay
	/*
	 * A signal may have come since that was decided. Then its frame is on the program's stack,
	 * and percall_interrupt_finish() has provided another.
	 */
	mov	percall_own_stack_user@gottpoff(%rip), %rax
	cmpq	$0, %fs:OWN_WAITING(%rax)
	je	1f
	mov	%fs:OWN_CURRENT(%rax), %rax
	cmpq	$0, PROGRAM_SP(%rax)
	je	.Lclaim
1:
	save	%rbp
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub	$SAVED(5), %rsp
	and	$-16, %rsp
	keep_in	%rsp
	call_function 0
	take_from %rsp
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
end percall_stay
