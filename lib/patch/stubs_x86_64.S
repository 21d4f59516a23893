/* SPDX-License-Identifier: MIT */
/* The parts of patched probes that C cannot say. */
#include <cet.h>
#include <sys/syscall.h>

#define STEP_CAREFUL 4
#define COPIED_BYTES 256
#define EFAULT 14

.macro function name
	.globl	\name
	.hidden	\name
	.type	\name, @function
	.p2align 4
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size	\name, . - \name
.endm

.macro save registers:vararg
.irp register, \registers
	push	\register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \register, 0
.endr
.endm

.macro restore registers:vararg
.irp register, \registers
	pop	\register
	.cfi_adjust_cfa_offset -8
	.cfi_restore \register
.endr
.endm

.macro open_frame
	save	%rbp
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
.endm

.macro close_frame
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
.endm

	.section percall_probes, "ax", @progbits

/*
 * percall_patch_step(%rdi, %rsi, %edx), from a stack of any alignment. Keeps every register but
 * those and %rax, which the probes have saved already.
 */
function percall_patch_slowly
	open_frame
	push	%rcx; push %r8; push %r9; push %r10; push %r11
	and	$-16, %rsp
	call	percall_patch_step
	mov	-8(%rbp), %rcx; mov -16(%rbp), %r8; mov -24(%rbp), %r9
	mov	-32(%rbp), %r10; mov -40(%rbp), %r11
	close_frame
	ret
end percall_patch_slowly

function percall_patch_careful
	_CET_ENDBR
	pushfq
	.cfi_adjust_cfa_offset 8
	save	%rax, %rdx, %rsi, %rdi
	cld
	mov	$STEP_CAREFUL, %edx
	lea	48(%rsp), %rsi
	call	percall_patch_slowly
	restore	%rdi, %rsi, %rdx, %rax
	popfq
	.cfi_adjust_cfa_offset -8
	ret
end percall_patch_careful

/*
 * Calls a library function whose return could not be seen otherwise, because the program jumps to
 * it. Every return address stays real, and this frame stands where the jumping function's did.
 */
function percall_patch_wrap
	_CET_ENDBR
	sub	$8, %rsp
	.cfi_adjust_cfa_offset 8
	call	*%r11
	add	$8, %rsp
	.cfi_adjust_cfa_offset -8
	jmp	percall_patch_exit
end percall_patch_wrap

/* The same, with a copy of whatever arguments are on the stack, as far as that can be read. */
function percall_patch_wrap_copy
	_CET_ENDBR
	open_frame
	sub	$COPIED_BYTES, %rsp
	push	%rax; push %rcx
	mov	$COPIED_BYTES, %ecx
	lea	8(%rbp), %rax
	or	$-4096, %rax
	neg	%rax			/* bytes from the return address to the end of its page */
	cmp	$COPIED_BYTES + 8, %rax
	jb	3f
1:	mov	16 - 8(%rbp, %rcx), %rax
	mov	%rax, 16 - 8(%rsp, %rcx)
	sub	$8, %ecx
	jnz	1b
2:	pop	%rcx; pop %rax
	call	*%r11
	.cfi_remember_state
	close_frame
	jmp	percall_patch_exit
	.cfi_restore_state

	/* A fiber's stack may end here. The kernel reads the set before it rejects the request. */
3:	push	%rax; push %rdi; push %rsi; push %rdx; push %r10; push %r11
	lea	8(%rbp, %rax), %rsi
	mov	$-1, %edi
	xor	%edx, %edx
	mov	$8, %r10d
	mov	$SYS_rt_sigprocmask, %eax
	syscall
	pop	%r11; pop %r10; pop %rdx; pop %rsi; pop %rdi; pop %rcx
	cmp	$-EFAULT, %rax
	je	4f
	mov	$COPIED_BYTES, %ecx
	jmp	1b
4:	sub	$8, %ecx
	jnz	1b
	jmp	2b
end percall_patch_wrap_copy

	.section .note.GNU-stack, "", @progbits
