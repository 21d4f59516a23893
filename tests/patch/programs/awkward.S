/* SPDX-License-Identifier: MIT */
/* Hand-written code that breaks what compilers would keep to. awkward.c calls it. */
#define BEGIN(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name
#define ALIGNED(name) .p2align 4; BEGIN(name)

	.text
ALIGNED(loop_at_3)
	xor	%rax, %rax
1:	add	%rdi, %rax
	dec	%rdi
	jnz	1b
	ret
END(loop_at_3)

ALIGNED(loop_at_0)
	dec	%edi
	jnz	loop_at_0
	mov	$7, %eax
	ret
END(loop_at_0)

ALIGNED(host)
	inc	%rdi
.Lhost_3:
	lea	100(%rdi), %rax
	ret
END(host)

ALIGNED(intruder)
	add	$10, %rdi
	jmp	.Lhost_3
END(intruder)

ALIGNED(table_host)
	inc	%rdi
.Ltable_host_3:
	lea	200(%rdi), %rax
	ret
END(table_host)

ALIGNED(table_intruder)
	mov	%edi, %eax
	and	$1, %eax
	lea	.Ltable(%rip), %rdx
	movslq	(%rdx, %rax, 4), %rax
	add	%rdx, %rax
	jmp	*%rax
.Lown_case:
	mov	$5, %eax
	ret
END(table_intruder)

	.pushsection .rodata
.Ltable: .long .Lown_case - .Ltable, .Ltable_host_3 - .Ltable
	.popsection

/* The data looks like instructions that end in a ret. */
ALIGNED(with_data)
	mov	1f(%rip), %rax
	ret
1:	.byte	0x48, 0x31, 0xc0, 0x48, 0x31, 0xc0, 0x90, 0xc3
END(with_data)

/* So does this, and it has a name. */
ALIGNED(reads_label)
	lea	bare_label(%rip), %rax
	mov	(%rax), %rax
	ret
END(reads_label)
bare_label: .byte 0x48, 0x31, 0xc0, 0x48, 0x31, 0xc0, 0x90, 0xc3

ALIGNED(computed)
	and	$3, %edi
	lea	1f(%rip), %rdx
	lea	(%rdx, %rdi, 2), %rdx
	xor	%eax, %eax
	jmp	*%rdx
1:	inc	%eax; inc %eax; inc %eax; inc %eax
	ret
END(computed)

ALIGNED(runs_on)
	add	$1000, %rdi
END(runs_on)
BEGIN(run_into)
	lea	1(%rdi), %rax
	ret
END(run_into)

BEGIN(lone_ret)
	ret
END(lone_ret)
BEGIN(tiny)
	xor	%eax, %eax
	ret
END(tiny)

/* The answer is in the carry flag, and so is an argument. */
BEGIN(sets_carry)
	cmp	$500, %rdi
	mov	$0, %eax
	ret
END(sets_carry)

ALIGNED(takes_carry)
	mov	$40, %eax
	adc	$0, %eax
	ret
END(takes_carry)

ALIGNED(passes_flags)
	call	sets_carry
	jnc	1f
	stc
1:	call	takes_carry
	ret
END(passes_flags)

/* An argument in the red zone. */
ALIGNED(gives_below)
	mov	%rdi, -8(%rsp)
	mov	%rdi, -128(%rsp)
	jmp	takes_below
END(gives_below)

ALIGNED(takes_below)
	mov	-8(%rsp), %rax
	add	-128(%rsp), %rax
	ret
END(takes_below)

ALIGNED(maybe_jumps)
	test	$1, %dil
	jnz	jumped_to
	mov	$3, %eax
	ret
END(maybe_jumps)

ALIGNED(jumped_to)
	lea	(%rdi, %rdi), %rax
	ret
END(jumped_to)

ALIGNED(ping)
	sub	$1, %rdi
	jnz	pong
	mov	$1, %eax
	ret
END(ping)

ALIGNED(pong)
	lea	ping(%rip), %rax
	jmp	*%rax
END(pong)

/* Fills every register, goes through each kind of probe, and returns how many have changed. */
#define REGISTERS %rax, %rbx, %rcx, %rdx, %rsi, %rdi, %rbp, %r8, %r9, %r10, %r11, %r12, %r13, %r14, %r15
#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

ALIGNED(keeps_all)
	nopl	0(%rax, %rax)
	jmp	keeps_more
END(keeps_all)

ALIGNED(keeps_more)
	jmp	*.Lkeeper(%rip)
END(keeps_more)

ALIGNED(keeps_last)
	nopl	0(%rax, %rax)
	ret
END(keeps_last)

ALIGNED(count_losses)
	push	%rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
	push	$0
.irp number, VECTORS
	mov	$77 + \number, %eax
	movq	%rax, %xmm\number
.endr
	.set	value, 1000
.irp register, REGISTERS
	.set	value, value + 1
	mov	$value, \register
.endr
	call	keeps_all
	.set	value, 1000
.irp register, REGISTERS
	.set	value, value + 1
	cmp	$value, \register
	je	1f
	incq	(%rsp)
1:
.endr
.irp number, VECTORS
	movq	%xmm\number, %rax
	cmp	$77 + \number, %rax
	je	1f
	incq	(%rsp)
1:
.endr
	pop	%rax
	pop	%r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
	ret
END(count_losses)

/* on_stack(top, function, argument) calls with the return address in the last word below @top. */
ALIGNED(on_stack)
	push	%rbp
	mov	%rsp, %rbp
	mov	%rdi, %rsp
	mov	%rdx, %rdi
	call	*%rsi
	leave
	ret
END(on_stack)

	.data
.Lkeeper: .quad	keeps_last
	.section .note.GNU-stack, "", @progbits
