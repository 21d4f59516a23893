// SPDX-License-Identifier: MIT
/* What the library's errors mean. */
#include <percall.h>
#include <string.h>

static const char *const meanings[] = {
	[ENOENT] = "no event has that name",
	[EINVAL] = "malformed event, source or argument",
	[E2BIG] = "a set holds at most 16 events",
	[ENAMETOOLONG] = "the name of an event is too long",
	[ELIBACC] =
		"unknown event; the CPU's own names need libpfm4 and a dynamically linked program",
	[ENODEV] = "this machine has no counter for the event",
	[ENOSPC] = "the events do not fit the free counters at once",
	[EIO] = "the counters open, but stay at zero",
	[EACCES] =
		"not allowed by kernel.perf_event_paranoid, or by the permissions of /dev/percall",
	[EPERM] =
		"not allowed: the set is another thread's, or a seccomp filter forbids perf_event_open",
	[ENXIO] = "the percall module is not loaded",
	[EPROTO] = "the percall module and library have different ABI versions",
	[EOPNOTSUPP] = "no source at hand can do that with this event",
	[ENOEXEC] =
		"user mode may not read counters; see kernel.perf_user_access or perf's rdpmc setting",
	[EBUSY] = "the counters are taken, or ftrace, which the module needs, is switched off",
	[EDQUOT] = "too many sets are open in the percall module",
	[ENOBUFS] = "no more memory may be locked; see ulimit -l and kernel.perf_event_mlock_kb",
	[EMFILE] = "no file descriptor to spare; see ulimit -n",
	[EXDEV] = "the event exists on one type of core, and the thread may run on another",
	[ETIME] = "the CPU's timer is not steady",
	[ERANGE] = "bad period or signal",
	[ENODATA] = "another user of the PMU has evicted a counter",
	[ESTALE] = "the set was opened before a fork",
	[EOVERFLOW] = "the array is too small for the set",
};

const char *percall_strerror(int error)
{
	unsigned int number = error < 0 ? -(unsigned int)error : (unsigned int)error;

	if (number < sizeof(meanings) / sizeof(*meanings) && meanings[number])
		return meanings[number];
	return strerrordesc_np(number) ?: "unknown error";
}
