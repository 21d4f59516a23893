/* SPDX-License-Identifier: MIT */
/*
 * Copied into a process, for a borrowed thread to run with %rsp at the word of a struct loan. It
 * maps a stack, since nothing tells how much is left of the thread's own. There it saves all that a
 * call can change and makes the call. Then it goes back to where the thread was. It needs nothing
 * more from the tool, which may be dead by then.
 */
#include "tools/inject/stub.h"

#include <sys/syscall.h>

#define STACK_BYTES (512 << 10)
#define TOP_BYTES (32 + 5 * 8)	/* a struct way_back, and the rest of the registers */
#define XSAVE_BYTES 2752	/* up to AVX-512; AMX tiles do not change across these calls */

/* Blocking SIGILL, TRAP, BUS, FPE, SEGV or SYS would make a fault that the program handles fatal. */
#define BLOCKED_SIGNALS ~(1 << 3 | 1 << 4 | 1 << 6 | 1 << 7 | 1 << 10 | 1 << 30)

#define ORDER(field) .Lstub - ORDER_SIZE + field(%rip)

/* The kernel reads the new mask before it writes the old one. */
.macro	swap_mask how
	mov	$\how, %edi
	lea	LOAN_WORD(%rsp), %rsi
	mov	%rsi, %rdx
	mov	$8, %r10d
	mov	$SYS_rt_sigprocmask, %eax
	syscall
.endm

	.section .rodata
	.balign	8
	.globl	inject_stub, inject_stub_end
inject_stub:
.Lstub:
	pushfq
	.irp	name, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push	%\name
	.endr
	cld
	mov	LOAN_WORD(%rsp), %rbx
	movq	$BLOCKED_SIGNALS, LOAN_WORD(%rsp)
	swap_mask 0			/* SIG_BLOCK */

	mov	$STACK_BYTES, %esi	/* and %edi is still 0 */
	mov	$3, %edx		/* PROT_READ | PROT_WRITE */
	mov	$0x22, %r10d		/* MAP_PRIVATE | MAP_ANONYMOUS */
	or	$-1, %r8
	xor	%r9d, %r9d
	mov	$SYS_mmap, %eax
	syscall
	test	%rax, %rax
	jns	1f
	cmp	ORDER(ORDER_TICKET), %rbx
	jne	.Lleave
	mov	ORDER(ORDER_MAILBOX), %rax
	not	%rbx
	mov	%rbx, MAILBOX_TICKET(%rax)
	jmp	.Lleave

1:	lea	-32(%rax, %rsi), %rax	/* a struct way_back, which leads to the loan's */
	mov	%rsp, (%rax)
	movl	$USER_FLAGS, 16(%rax)
	movb	$USER_CS, 24(%rax)
	mov	%rax, %rsp
	.irp	name, rbp, r12, r13, r14, r15
	push	%\name
	.endr
	mov	%rsp, %rbp

	/* If our tool is killed, another may write its own order at any time. */
	mov	ORDER(ORDER_BYTES), %rcx
	lea	.Lstub(%rip), %rsi
	sub	%rcx, %rsi
	sub	%rcx, %rsp
	mov	%rsp, %rdi
	mov	%rsp, %r12
	rep movsb
	cmp	ORDER(ORDER_TICKET), %rbx
	jne	.Lunmap

#define COPY(field) field - ORDER_SIZE(%rbp)
	sub	$XSAVE_BYTES, %rsp
	and	$-64, %rsp
	fxsave64 (%rsp)
	xor	%edx, %edx
	mov	COPY(ORDER_XSAVE_MASK), %eax
	test	%eax, %eax
	jz	2f
	xsave64	(%rsp)			/* its header must be zeros, as new memory is */
2:	fninit

	call	*COPY(ORDER_ERRNO_LOCATION)
	mov	%rax, %r13
	mov	(%r13), %r14d

	mov	COPY(ORDER_ARGS), %rdi
	cmpq	$ORDER_SIZE, COPY(ORDER_BYTES)
	cmovne	%r12, %rdi
	mov	COPY(ORDER_ARGS + 8), %rsi
	mov	COPY(ORDER_ARGS + 16), %rdx
	mov	COPY(ORDER_ARGS + 24), %rcx
	mov	COPY(ORDER_ARGS + 32), %r8
	mov	COPY(ORDER_ARGS + 40), %r9
	xor	%eax, %eax
	call	*COPY(ORDER_FUNCTION)
	mov	%rax, %r12
	mov	(%r13), %r15d
	test	%rax, %rax
	jnz	3f
	cmp	%rax, COPY(ORDER_ON_NULL)
	je	3f
	call	*COPY(ORDER_ON_NULL)
3:	mov	%r14d, (%r13)
	cmp	ORDER(ORDER_TICKET), %rbx
	jne	4f
	mov	COPY(ORDER_MAILBOX), %rdi
	mov	%r12, MAILBOX_RESULT(%rdi)
	mov	%rax, MAILBOX_EXCUSE(%rdi)
	mov	%r15, MAILBOX_ERRNO(%rdi)
	mov	%rbx, MAILBOX_TICKET(%rdi)

4:	fxrstor64 (%rsp)
	xor	%edx, %edx
	mov	COPY(ORDER_XSAVE_MASK), %eax
	test	%eax, %eax
	jz	.Lunmap
	xrstor64 (%rsp)
.Lunmap:
	mov	%rbp, %rsp
	lea	TOP_BYTES - STACK_BYTES(%rsp), %rdi
	.irp	name, r15, r14, r13, r12, rbp
	pop	%\name
	.endr
	pop	%rsp
	mov	$STACK_BYTES, %esi
	mov	$SYS_munmap, %eax
	syscall

.Lleave:
	swap_mask 2			/* SIG_SETMASK */
	.irp	name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax
	pop	%\name
	.endr
	popfq
	lea	LOAN_PC - LOAN_WORD(%rsp), %rsp
	ret	$LOAN_SIZE - LOAN_PC - 8 + RED_ZONE_BYTES
	.balign	8
inject_stub_end:

	.section .note.GNU-stack, "", @progbits
