// SPDX-License-Identifier: MIT
/* cases [--deep SCALE] [--seed N] [NAME]...: runs the cases whose needs this guest meets. */
#include <signal.h>

#include "tests/kmod/guest/set.h"

/* Guest seconds, in each of which the emulator executes up to 10^9 instructions. */
#define TIME_LIMIT 120
#define NMI_WATCHDOG "/proc/sys/kernel/nmi_watchdog"

extern const struct test_case *__start_cases[], *__stop_cases[];

unsigned int scale = 1;
uint64_t seed = 1;

static unsigned int guest_features(void)
{
	uint32_t flags = device_info().flags;

	return (flags & PERCALL_INFO_PMU ? PMU : NO_PMU) |
	       (flags & PERCALL_INFO_HYBRID ? HYBRID : 0) | (cpu_count() > 1 ? SMP : 0) |
	       (counts_are_exact() ? EXACT : 0) | (RAW_INSTRUCTIONS == 0x08 ? ARM64 : 0) |
	       (scale > 1 ? DEEP : FAST);
}

static bool is_chosen(const char *name, char **choices)
{
	if (!*choices)
		return true;
	while (*choices && !strstr(name, *choices))
		choices++;
	return *choices;
}

static bool passes(const struct test_case *test)
{
	pid_t pid = fork();
	int status;

	OK(pid);
	if (!pid) {
		setpgid(0, 0);
		alarm(TIME_LIMIT * scale);
		move_to(0);
		test->run();
		_exit(0);
	}
	status = finish_process(pid);
	kill(-pid, SIGKILL);
	if (status < 0)
		printf("#   killed by %s\n", strsignal(-status));
	if (!module_falls_idle()) {
		puts("#   the module is still in use");
		return false;
	}
	return !status;
}

int main(int argc, char **argv)
{
	unsigned int features;
	int failed = 0;

	if (argc == 3 && !strcmp(argv[1], "--after-exec"))
		return after_exec(strtol(argv[2], NULL, 10), getuid() != geteuid());
	for (argv++; argv[0] && argv[1] && argv[0][0] == '-'; argv += 2) {
		if (!strcmp(argv[0], "--deep"))
			scale = strtol(argv[1], NULL, 10);
		else
			seed = strtoull(argv[1], NULL, 0);
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	/* So that the cases can act as an ordinary user. The default has a case of its own. */
	OK(module_unload());
	OK(module_load("all_users=1"));
	/* It holds a counter, and some cases count on having them all. */
	if (!access(NMI_WATCHDOG, F_OK) && read_number(NMI_WATCHDOG))
		OK(write_number(NMI_WATCHDOG, 0));
	features = guest_features();

	for (const struct test_case **test = __start_cases; test < __stop_cases; test++) {
		bool passed;

		if ((*test)->needs & ~features || !is_chosen((*test)->name, argv))
			continue;
		passed = passes(*test);
		printf("%s - %s\n", passed ? "ok" : "not ok", (*test)->name);
		failed |= !passed;
	}
	return failed;
}
