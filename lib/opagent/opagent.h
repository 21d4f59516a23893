/* SPDX-License-Identifier: MIT */
/* OProfile's interface for JIT agents. Calls return 0, or -1 with errno set. */
#ifndef LIB_OPAGENT_OPAGENT_H
#define LIB_OPAGENT_OPAGENT_H

#include <stddef.h>
#include <stdint.h>

struct debug_line_info {
	unsigned long vma;
	unsigned int lineno;
	const char *filename;
};

void *op_open_agent(void);
int op_close_agent(void *agent);
int op_write_native_code(void *agent, const char *name, uint64_t vma, const void *code,
			 unsigned int size);
int op_write_debug_line_info(void *agent, const void *code, size_t count,
			     const struct debug_line_info *lines);
int op_unload_native_code(void *agent, uint64_t vma);
int op_major_version(void);
int op_minor_version(void);

#endif
