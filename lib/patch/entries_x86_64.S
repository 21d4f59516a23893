/* SPDX-License-Identifier: MIT */
/* The way from the kernel to a signal handler, and back. See handlers.h. */
#include "lib/record/assembly.h"
#include "lib/patch/handlers.h"
#include "lib/patch/signal.h"
#include "lib/record/own_stack.h"

#include <sys/syscall.h>

#define SIG_SETMASK 2
#define TRAP_FLAG 0x100
#define PROT_READ_WRITE 0x3
#define MAP_PRIVATE_ANONYMOUS 0x22

/* In the kernel's vector state: its size. */
#define EXTENDED_SIZE 468

/* With less than this below a frame, the handler's first probe would overflow the stack. */
#define CRAMPED_BYTES 384

/* Applies \operation to each of these registers, with its offset and its number in DWARF. */
.macro callee_saved operation
	\operation %rbx, AT_RBX, 3
	\operation %rbp, AT_RBP, 6
	\operation %r12, AT_R12, 12
	\operation %r13, AT_R13, 13
	\operation %r14, AT_R14, 14
	\operation %r15, AT_R15, 15
.endm

.macro all_but_rax operation
	callee_saved \operation
	\operation %rdx, AT_RDX, 1
	\operation %rcx, AT_RCX, 2
	\operation %rsi, AT_RSI, 4
	\operation %rdi, AT_RDI, 5
	\operation %r8, AT_R8, 8
	\operation %r9, AT_R9, 9
	\operation %r10, AT_R10, 10
	\operation %r11, AT_R11, 11
.endm

.macro load register, offset, number
	mov	\offset(%rax), \register
.endm

.macro store register, offset, number
	mov	\register, \offset(%rax)
.endm

/* DW_CFA_expression: the register is in the context that %rsp points to. */
.macro in_context register, offset, number
	.set	from_sp, FRAME_REGISTERS - FRAME_CONTEXT + \offset
	.cfi_escape 0x10, \number, 3, 0x77, (from_sp & 0x7f) | 0x80, from_sp >> 7
.endm

.macro set_mask
	mov	$SIG_SETMASK, %edi
	mov	$8, %r10d
	mov	$SYS_rt_sigprocmask, %eax
	syscall
.endm

	.section .rodata
	.p2align 3
all_signals:
	.quad	-1

/*
 * Another signal may come anywhere in here but between "blocked" and "unblocked".
 * interrupts_delivery() in signal_x86_64.c notices, and that signal then does what is left of this
 * one's work. So from "check" on, %r8d is always the signal and %r9b the handler's number; and from
 * "framed" on, %rsp is the frame.
 */
	.text
	.p2align 4
function percall_handler_entries
	.set	number, 0
.rept HANDLERS
	endbr64
	mov	%edi, %r8d
	mov	$number, %r9b
	jmp	percall_signal_check
	.p2align 4
	.set	number, number + 1
.endr

	/* Whoever has read the entry with a system call of their own may call it as a function. */
label percall_signal_check
	lea	FRAME_CONTEXT(%rsp), %rax
	cmp	%rax, %rdx
	je	percall_signal_framed
	movzbl	%r9b, %r9d
	lea	percall_handlers(%rip), %rax
	jmp	*(%rax, %r9, 8)

label percall_signal_framed
	mov	$-1, %eax
	cmpb	$0, percall_process_confined(%rip)
	jne	percall_signal_blocked
	lea	all_signals(%rip), %rsi
	lea	FRAME_HANDLER_MASK(%rsp), %rdx
	set_mask
label percall_signal_blocked
	mov	%r8d, %ebx
	mov	%r9d, %r12d
	xor	%r13d, %r13d
	test	%eax, %eax
	sete	%r13b
	mov	%rsp, %rax
	sub	FRAME_ALTERNATE(%rsp), %rax
	cmp	$CRAMPED_BYTES, %rax
	jb	.Lcramped
.Lroomy:
.irp step, move, prepare
	mov	%rsp, %rdi
	mov	%ebx, %esi
	mov	%r13d, %edx
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	percall_signal_\step
.ifc \step, move
	mov	%rax, %rsp
.else
	pop	%rax
.endif
	.cfi_adjust_cfa_offset -8
.endr
	mov	%ebx, %r8d
	mov	%r12d, %r9d
	test	%r13d, %r13d
	jz	percall_signal_unblocked
	lea	FRAME_HANDLER_MASK(%rsp), %rsi
	xor	%edx, %edx
	set_mask

	/* A handler may follow the frame pointer into the interrupted code. */
label percall_signal_unblocked
	lea	FRAME_REGISTERS(%rsp), %rax
	callee_saved load
	mov	%r8d, %edi
	lea	FRAME_INFO(%rsp), %rsi
	lea	FRAME_CONTEXT(%rsp), %rdx
	movzbl	%r9b, %r9d
	lea	percall_handlers(%rip), %r11
	xor	%eax, %eax
	jmp	*(%r11, %r9, 8)
label percall_signal_end

	/* The alternate stack has room for the frame and no more, so the frame goes to another. */
.Lcramped:
	mov	percall_own_stack_user@gottpoff(%rip), %r14
	mov	%fs:OWN_ROOMY(%r14), %rax
	test	%rax, %rax
	jnz	1f
	test	%r13d, %r13d
	jz	.Lroomy
	xor	%edi, %edi
	mov	$OWN_STACK_BYTES, %esi
	mov	$PROT_READ_WRITE, %edx
	mov	$MAP_PRIVATE_ANONYMOUS, %r10d
	mov	$-1, %r8
	xor	%r9d, %r9d
	mov	$SYS_mmap, %eax
	syscall
	test	%rax, %rax
	js	.Lroomy
	mov	%rax, %fs:OWN_ROOMY(%r14)
1:	mov	FRAME_VECTORS(%rsp), %rdx
	mov	EXTENDED_SIZE(%rdx), %ecx
	add	%rdx, %rcx		/* the end of the frame */
	add	$OWN_STACK_BYTES, %rax
	sub	%rcx, %rax
	and	$-64, %rax		/* how far it moves */
	add	%rax, FRAME_VECTORS(%rsp)
	sub	%rsp, %rcx
	mov	%rsp, %rsi
	lea	(%rsp, %rax), %rdi
	rep movsb
	add	%rax, %rsp
	jmp	.Lroomy
end percall_handler_entries

/* Where a watched handler returns to. Unwinders see a signal frame here, as in libc's restorer. */
	.p2align 4
	.cfi_startproc simple
	.cfi_signal_frame
	.set	from_sp, FRAME_REGISTERS - FRAME_CONTEXT + AT_RSP
	/* DW_CFA_def_cfa_expression: the stack pointer in the context */
	.cfi_escape 0x0f, 4, 0x77, (from_sp & 0x7f) | 0x80, from_sp >> 7, 0x06
	all_but_rax in_context
	in_context %rax, AT_RAX, 0
	in_context %rsp, AT_RSP, 7
	in_context %rip, AT_RIP, 16
	nop	/* unwinders look up the byte before a return address */
	.type	percall_signal_return, @function
label percall_signal_return
	lea	-FRAME_CONTEXT(%rsp), %rdi
	mov	FRAME_SHOWN(%rdi), %rax
	mov	FRAME_SHOWN + 8(%rdi), %rcx
	xor	FRAME_REGISTERS + AT_RSP(%rdi), %rax
	xor	FRAME_REGISTERS + AT_RIP(%rdi), %rcx
	or	%rcx, %rax
	jz	1f
	call	percall_signal_redirect
	jmp	2f
	/* In one store, since another signal's handler may unwind through this frame. */
1:	movups	FRAME_REAL(%rdi), %xmm0
	movups	%xmm0, FRAME_REGISTERS + AT_RSP(%rdi)
2:	mov	$SYS_rt_sigreturn, %eax
	syscall
label percall_signal_return_end
end percall_signal_return

/* Only iretq sets the stack pointer, the flags and the program counter at once. */
	.p2align 4
function percall_signal_run
	save	%rbx, %rbp, %r12, %r13, %r14, %r15, %rdi
	mov	percall_own_stack_user@gottpoff(%rip), %rax
	mov	%rsp, %fs:OWN_WAITING(%rax)
	.cfi_undefined %rip
	mov	%rdi, %rax
	mov	%ss, %ecx
	push	%rcx
	push	AT_RSP(%rax)
	push	AT_FLAGS(%rax)
	andq	$~TRAP_FLAG, (%rsp)
	mov	%cs, %ecx
	push	%rcx
	push	AT_RIP(%rax)
	all_but_rax load
	mov	AT_RAX(%rax), %rax
	iretq

	/* The arithmetic flags are dead here: a stub holds them in %rax, and a hook loses them. */
label percall_signal_run_end
	push	%rax
	mov	percall_own_stack_user@gottpoff(%rip), %rax
	mov	%fs:OWN_WAITING(%rax), %rax
	mov	(%rax), %rax
	all_but_rax store
	popq	AT_RAX(%rax)
	mov	%rsp, AT_RSP(%rax)
	mov	percall_own_stack_user@gottpoff(%rip), %rcx
	mov	%fs:OWN_WAITING(%rcx), %rsp
	movq	$0, %fs:OWN_WAITING(%rcx)
	pushfq
	pop	%rcx
	cld
	andq	$TRAP_FLAG, AT_FLAGS(%rax)
	or	%rcx, AT_FLAGS(%rax)
	restore	%rdi, %r15, %r14, %r13, %r12, %rbp, %rbx
	ret
end percall_signal_run
