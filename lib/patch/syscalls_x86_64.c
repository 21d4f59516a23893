// SPDX-License-Identifier: MIT
#include "lib/patch/syscalls.h"
#include "lib/confine/confine.h"
#include "lib/patch/handlers.h"
#include "lib/patch/pages.h"
#include "lib/record/process.h"

static void lock_memory(void *context)
{
	struct program_syscall *call = context;

	call->result = percall_record_mlockall((int)call->arguments[0]);
}

bool percall_patch_syscall(struct program_syscall *call)
{
	const uintptr_t *arguments = call->arguments;

	switch (call->number) {
	case SYS_rt_sigaction:
		return percall_handlers_set((int)arguments[0], (const void *)arguments[1],
					    (void *)arguments[2],
					    call->caller == PATCH_BY_SIGACTION, &call->result);
	case SYS_madvise:
		return percall_patch_advise(arguments[0], arguments[1], (int)arguments[2],
					    &call->result);
	case SYS_mlockall:
		return !percall_process_confined && percall_shield(lock_memory, call);
	default:
		percall_confine_syscall(call->number, (int)arguments[0], (int)arguments[1],
					(long)arguments[2]);
		return false;
	}
}
