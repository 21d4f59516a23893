// SPDX-License-Identifier: MIT
/* Keeps percall's memory out of mlockall(), also where libc is not patched. */
#include "lib/link/wire.h"
#include "lib/preload/preload.h"
#include "lib/record/record.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>

PRELOAD_NEXT(mlockall)

/* Sanitizers have an mlockall() of their own, which does nothing. */
static bool is_libcs(void *function)
{
	struct dl_find_object found, libc;

	return !_dl_find_object(function, &found) &&
	       !_dl_find_object(gnu_get_libc_version, &libc) &&
	       found.dlfo_link_map == libc.dlfo_link_map;
}

PRELOAD_EXPORT int mlockall(int flags)
{
	int err;

	/* A closed link means a seccomp filter that may kill for more system calls. */
	if (percall_link_closed() || !is_libcs(next_mlockall()))
		return next_mlockall()(flags);
	err = percall_record_mlockall(flags);
	if (err)
		errno = -err;
	return err ? -1 : 0;
}
