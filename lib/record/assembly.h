/* SPDX-License-Identifier: MIT */
/* Macros for the x86-64 assembly of probes. */
/* clang-format off */
#include <cet.h>

/* Names the place that follows, for the rest of libpercall. */
.macro label name
	.globl	\name
	.hidden	\name
\name:
.endm

.macro function name
	.type	\name, @function
	label	\name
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

	.section .note.GNU-stack, "", @progbits
