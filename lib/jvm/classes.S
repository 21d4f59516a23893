/* SPDX-License-Identifier: MIT */
/* The agent's Java half, as javac and jar left it. */

	.macro embed name, file
	.globl \name, \name\()_end
	.hidden \name, \name\()_end
\name:
	.incbin "\file"
\name\()_end:
	.endm

	.section .rodata
	embed probe_class, "java/lang/PercallProbe.class"
	embed loader_class, "percall/Loader.class"
	embed rewriter_jar, "rewriter.jar"
