// SPDX-License-Identifier: MIT
#include "lib/opagent/opagent.h"

#include <errno.h>
#include <percall/jit.h>

static char handle;

static int result(int err)
{
	if (!err)
		return 0;
	errno = -err;
	return -1;
}

/* Never fails: callers take NULL for fatal. */
void *op_open_agent(void)
{
	return &handle;
}

/* The names stay, since the code may go on running. */
int op_close_agent(void *agent)
{
	return result(agent ? 0 : -EINVAL);
}

int op_write_native_code(void *agent, const char *name, uint64_t vma, const void *code,
			 unsigned int size)
{
	(void)code;
	if (!agent)
		return result(-EINVAL);
	return size && name && *name ? result(percall_code_add((void *)(uintptr_t)vma, size, name))
				     : 0;
}

int op_write_debug_line_info(void *agent, const void *code, size_t count,
			     const struct debug_line_info *lines)
{
	if (!agent)
		return result(-EINVAL);
	if (!count || !lines->filename || !*lines->filename)
		return 0;
	return result(percall_code_source(code, lines->filename, lines->lineno));
}

int op_unload_native_code(void *agent, uint64_t vma)
{
	return result(agent ? percall_code_remove((void *)(uintptr_t)vma) : -EINVAL);
}

int op_major_version(void)
{
	return 1;
}

int op_minor_version(void)
{
	return 0;
}
