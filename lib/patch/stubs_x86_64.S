/* SPDX-License-Identifier: MIT */
/* The parts of patched probes that C cannot say. stubs.h has their layout. */
#include "lib/record/assembly.h"
#include "lib/patch/area.h"
#include "lib/patch/stubs.h"

#define WRAP_BYTES(words) (PATCH_RED_ZONE + 8 + 8 * (words))

/* Fails to assemble if a stub's instructions are not where stubs.h says. */
.macro at offset
.if . - percall_patch_stubs - slot * STUB_BYTES - \offset
	.error "stubs.h is out of date"
.endif
.endm

/*
 * For "make spoil": overwrites all that a probe assumes to be dead. That is the stack below the red
 * zone; the flags, once the stub has saved them; and %rcx and %r11 before a system call.
 */
.macro call_spoiling function
	call	spoil_\function
	.pushsection percall_patch_probes, "ax", @progbits
spoil_\function:
	.set	depth, 8
.rept STUB_DEPTH / 8 - 2
	movq	$-0x5b011ed, -depth(%rsp)
	.set	depth, depth + 8
.endr
.ifc \function, percall_probe_syscall
	not	%rcx
	not	%r11
.endif
	not	%ah
	sahf
	not	%ah
	jmp	\function
	.popsection
.endm

/* A stack that is about to overflow does so at the first store, where the state is simple. */
.macro body function
	at	STUB_BODY
	mov	%rax, -STUB_DEPTH(%rsp)
	at	STUB_PUSH
	save	%rax
	lahf
	seto	%al
	at	STUB_CALL
#ifdef SPOIL
	call_spoiling \function
#else
	call	\function
#endif
	at	STUB_BACK
	add	$0x7f, %al
	at	STUB_SAHF
	sahf
	at	STUB_POP
	restore	%rax
	at	STUB_RETURN
.endm

.macro next_slot
	.fill	percall_patch_stubs + slot * STUB_BYTES + STUB_HAND_OVER - ., 1, 0xcc
	call	percall_signal_run_end
	.set	slot, slot + 1
	.fill	percall_patch_stubs + slot * STUB_BYTES - ., 1, 0xcc
.endm

.macro stub name, arguments=1
	.fill	STUB_CALLED, 1, 0xcc
function percall_stub_\name
	/* The trampoline is described as it will be after the call, with nothing pushed. */
	.cfi_def_cfa_offset 8 + PATCH_RED_ZONE + 8 * \arguments
	.cfi_offset %rip, -8 - PATCH_RED_ZONE - 8 * \arguments
	endbr64
	body	percall_probe_\name
	ret	$PATCH_RED_ZONE + 8 * \arguments
end percall_stub_\name
	next_slot
.endm

	.section percall_probes, "ax", @progbits
	.p2align 6
	.set	slot, 0
label percall_patch_stubs
	stub	enter
function percall_stub_exit
	endbr64
	lea	-PATCH_RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset PATCH_RED_ZONE
	body	percall_probe_exit
	lea	PATCH_RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset -PATCH_RED_ZONE
	ret
end percall_stub_exit
	next_slot
	stub	tail
	stub	jump
	stub	jump_or_stay, 2
	stub	jump_to_ret, 2
	stub	import
	stub	tail_import
	stub	returned
	stub	syscall
	stub	arguments
.if slot - STUB_COUNT
	.error "stubs.h is out of date"
.endif

/*
 * Calls a library function whose return could not be seen otherwise, because the program jumps to
 * it. Every return address stays real, and this frame stands where the jumping function's did.
 */
.macro wrap name, words
	lea	-WRAP_BYTES(0)(%rsp), %rsp
	.cfi_adjust_cfa_offset WRAP_BYTES(0)
.L\name\()_lowered:
.rept \words
	push	WRAP_BYTES(\words)(%rsp)
	.cfi_adjust_cfa_offset 8
.endr
.if . - .L\name\()_lowered - \words * WRAP_PUSH_BYTES
	.error "stubs.h is out of date"
.endif
	call	*%r11
.L\name\()_back:
	lea	WRAP_BYTES(\words)(%rsp), %rsp
	.cfi_def_cfa_offset 8
.L\name\()_raised:
	jmp	percall_stub_exit
.L\name\()_end:
	.pushsection .data.rel.ro, "aw"
	.quad	\name, .L\name\()_lowered, .L\name\()_back, .L\name\()_raised, .L\name\()_end, \words
	.popsection
.endm

	.pushsection .data.rel.ro, "aw"
	.p2align 3
label percall_patch_wrappers
	.popsection

	.p2align 4
function percall_patch_wrap
	endbr64
	wrap	percall_patch_wrap, 0
end percall_patch_wrap

/* The same, with a copy of whatever arguments are on the stack. */
	.p2align 4
function percall_patch_wrap_copy
	endbr64
	wrap	percall_patch_wrap_copy, PATCH_COPIED_WORDS
end percall_patch_wrap_copy
