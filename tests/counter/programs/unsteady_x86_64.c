// SPDX-License-Identifier: MIT
/* unsteady LABEL: a TSC that jumps in mid-interval. The kernel traps rdtsc, and this emulates it.
 */
#include "tests/counter/programs/check.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static volatile int64_t skew;

static void emulate(int signo, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	bool is_rdtscp = ((const unsigned char *)registers[REG_RIP])[1] == 0x01;
	uint64_t timer;

	(void)signo;
	(void)info;
	syscall(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE);
	timer = percall_timer() + skew;
	syscall(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV);
	registers[REG_RAX] = (uint32_t)timer;
	registers[REG_RDX] = (greg_t)(timer >> 32);
	registers[REG_RIP] += is_rdtscp ? 3 : 2;
}

static double seconds_across(struct percall_set *set, int64_t jump)
{
	uint64_t start = count(set);

	skew += jump;
	return (double)(count(set) - start) / (double)percall_tick_hz();
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = emulate, .sa_flags = SA_SIGINFO };
	struct percall_set *set = open_set("ticks");
	int64_t hour = 3600 * percall_tick_hz();

	label = argv[argc - 1];
	sigaction(SIGSEGV, &action, NULL);
	must(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) ? -errno : 0, "trapping rdtsc");
	between("a step back of an hour gives no negative or huge time", seconds_across(set, -hour),
		0, 10);
	between("and ticks go on afterwards", seconds_across(set, 0) + seconds_across(set, 0),
		1e-12, 10);
	return 0;
}
