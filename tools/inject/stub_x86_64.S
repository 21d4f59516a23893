/* SPDX-License-Identifier: MIT */
/*
 * Copied into a process, for a borrowed thread to run with %rsp at a struct order. It saves all
 * that a call can change, makes the call, and goes back to where the thread was. It needs nothing
 * more from the tool, which may be dead by then.
 */
#include "tools/inject/stub.h"

#include <sys/syscall.h>

#define SAVED_BYTES (16 * 8)
#define XSAVE_BYTES 2752	/* up to AVX-512; AMX tiles do not change across these calls */
#define XSAVE_HEADER 512

	.section .rodata
	.globl	inject_stub, inject_stub_end
inject_stub:
	pushfq
	.irp	name, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
	push	%\name
	.endr
	cld
	lea	SAVED_BYTES(%rsp), %rbx

	xor	%edi, %edi		/* SIG_BLOCK */
	call	.Lmask_signals

	xor	%r12d, %r12d
	mov	ORDER_STACK_BYTES(%rbx), %rsi
	test	%rsi, %rsi
	jz	1f
	xor	%edi, %edi
	mov	$3, %edx		/* PROT_READ | PROT_WRITE */
	mov	$0x22, %r10d		/* MAP_PRIVATE | MAP_ANONYMOUS */
	or	$-1, %r8
	xor	%r9d, %r9d
	mov	$SYS_mmap, %eax
	syscall
	test	%rax, %rax
	js	.Lno_stack
	mov	%rax, %r12
	lea	-32(%rax, %rsi), %rax	/* a struct way_back, which leads to the order's */
	mov	%rbx, (%rax)
	movl	$USER_FLAGS, 16(%rax)
	movb	$USER_CS, 24(%rax)
	mov	%rax, %rsp

1:	sub	$XSAVE_BYTES, %rsp
	and	$-64, %rsp
	lea	XSAVE_HEADER(%rsp), %rdi
	xor	%eax, %eax
	mov	$64, %ecx
	rep stosb
	fxsave64 (%rsp)
	xor	%edx, %edx
	or	ORDER_XSAVE_MASK(%rbx), %eax
	jz	2f
	xsave64	(%rsp)
2:	fninit

	call	*ORDER_ERRNO_LOCATION(%rbx)
	mov	%rax, %r13
	mov	(%r13), %r14d
	mov	ORDER_MAILBOX(%rbx), %r15

	mov	ORDER_ARGS(%rbx), %rdi
	mov	ORDER_ARGS + 8(%rbx), %rsi
	mov	ORDER_ARGS + 16(%rbx), %rdx
	mov	ORDER_ARGS + 24(%rbx), %rcx
	mov	ORDER_ARGS + 32(%rbx), %r8
	mov	ORDER_ARGS + 40(%rbx), %r9
	xor	%eax, %eax
	call	*ORDER_FUNCTION(%rbx)
	mov	%rax, MAILBOX_RESULT(%r15)
	mov	(%r13), %ecx
	mov	%rcx, MAILBOX_ERRNO(%r15)
	test	%rax, %rax
	jnz	3f
	cmp	%rax, ORDER_ON_NULL(%rbx)
	je	3f
	call	*ORDER_ON_NULL(%rbx)
	mov	%rax, MAILBOX_EXCUSE(%r15)
3:	mov	%r14d, (%r13)
	mov	ORDER_TICKET(%rbx), %rax
	mov	%rax, MAILBOX_TICKET(%r15)

	fxrstor64 (%rsp)
	xor	%edx, %edx
	mov	ORDER_XSAVE_MASK(%rbx), %eax
	test	%eax, %eax
	jz	4f
	xrstor64 (%rsp)
4:	lea	-SAVED_BYTES(%rbx), %rsp
	mov	%r12, %rdi
	test	%rdi, %rdi
	jz	.Lno_stack
	mov	ORDER_STACK_BYTES(%rbx), %rsi
	mov	$SYS_munmap, %eax
	syscall

.Lno_stack:
	mov	$2, %edi		/* SIG_SETMASK */
	call	.Lmask_signals
	.irp	name, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax
	pop	%\name
	.endr
	popfq
	lea	ORDER_RESUME(%rsp), %rsp
	ret	$ORDER_BYTES - ORDER_RESUME - 8 + RED_ZONE_BYTES

/* The kernel reads the new mask before it writes the old one. */
.Lmask_signals:
	lea	ORDER_SIGNALS(%rbx), %rsi
	mov	%rsi, %rdx
	mov	$8, %r10d
	mov	$SYS_rt_sigprocmask, %eax
	syscall
	ret
inject_stub_end:

	.section .note.GNU-stack, "", @progbits
