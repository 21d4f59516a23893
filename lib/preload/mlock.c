// SPDX-License-Identifier: MIT
/* Keeps percall's memory out of mlockall(), also where libc is not patched. */
#include "lib/link/wire.h"
#include "lib/preload/preload.h"
#include "lib/record/record.h"

#include <errno.h>
#include <sys/mman.h>

PRELOAD_NEXT(mlockall)

PRELOAD_EXPORT int mlockall(int flags)
{
	int err;

	/* A closed link means a seccomp filter that may kill for more system calls. */
	if (percall_link_closed())
		return next_mlockall()(flags);
	err = percall_record_mlockall(flags);
	if (err)
		errno = -err;
	return err ? -1 : 0;
}
