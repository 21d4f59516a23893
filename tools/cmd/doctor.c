// SPDX-License-Identifier: MIT
/* percall doctor: which source is in use and why, what a read costs, and whether probes work. */
#include "lib/set/machine.h"
#include "tools/cmd/commands.h"
#include "tools/cmd/trial.h"
#include "tools/doctor/selftest.h"
#include "tools/events/events.h"
#include "tools/events/probe.h"
#include "tools/util/message.h"
#include "tools/util/options.h"

#include <percall.h>
#include <stdio.h>
#include <sys/utsname.h>

static char *forced;

static const GOptionEntry entries[] = {
	OPTION_WORD("source", 0, &forced, "Test this source: module, perf or clock", "SOURCE"),
	{},
};

static const struct usage usage = {
	.summary =
		"Says which source of counts is in use and why, and what would give a better one.\n"
		"Then measures a read, and tests the counters on loops whose counts are known.\n"
		"Without --source, also patches a small process and attaches to one.\n"
		"Exits 1 if a test fails.",
	.entries = entries,
};

static void print_machine(const struct percall_plan *plan)
{
	struct percall_core_type cores[PERCALL_MAX_CORE_TYPES];
	unsigned int count = percall_find_core_types(cores);
	struct utsname system;

	uname(&system);
	printf("Machine\n  kernel   Linux %s, %s\n", system.release, system.machine);
	if (plan->no_timer)
		puts("  timer    not steady (no invariant TSC); ticks are ns of the kernel's CPU clock");
	else
		printf("  timer    %.3f MHz, in steps of %u\n", (double)plan->tick_hz / 1e6,
		       plan->tick_step);
	for (unsigned int i = 0; count > 1 && i < count; i++)
		printf("  %-8s %s: %d of the CPUs\n", i ? "" : "hybrid", cores[i].name,
		       CPU_COUNT(&cores[i].cpus));
}

static void print_obstacle(const char *lead, enum percall_source_id source, int err)
{
	g_autofree char *why = events_explain(source, err), *remedy = events_remedy(source, err);

	printf("%s%s\n", lead, why);
	if (remedy)
		printf("           try: %s\n", remedy);
}

static bool reads_hardware_by_syscall(enum percall_source_id source)
{
	bool by_syscall = false;

	g_setenv("PERCALL_SOURCE", percall_source_name(source), true);
	return selftest_read_ns("instructions", &by_syscall) > 0 && by_syscall;
}

static void print_source(enum percall_source_id source, const struct percall_plan *plan)
{
	static const char *const gives[PERCALL_SOURCES] = {
		[PERCALL_SOURCE_MODULE] = "ticks and all software counts, with no system call",
		[PERCALL_SOURCE_PERF] = "ticks, switches and page faults, with no system call",
		[PERCALL_SOURCE_CLOCK] = "ticks, with a system call after each gap of 20 us",
	};
	int err = probe_names("ticks", source);

	printf("  %-8s ", percall_source_name(source));
	if (err) {
		print_obstacle("no: ", source, err);
		return;
	}
	if (source != plan->source)
		printf("available: %s\n", gives[source]);
	else
		printf("IN USE, %s: %s\n", plan->forced ? "as asked" : "the best available",
		       plan->no_timer ? "ticks, by system call" : gives[source]);
	if (source == PERCALL_SOURCE_CLOCK)
		return;

	err = probe_names("instructions", source);
	if (err == -ENODEV)
		puts("           no hardware counters: the kernel sees no PMU, as in most virtual machines");
	else if (err)
		print_obstacle("           no hardware counters: ", source, err);
	else if (reads_hardware_by_syscall(source))
		print_obstacle("           hardware counters by system call: ", source, -ENOEXEC);
	else
		puts("           hardware counters too");
}

static void print_costs(const struct percall_plan *plan)
{
	static const char *const sets[] = { "ticks", "instructions", "cycles,instructions" };

	puts("\nCost of a read");
	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
		bool by_syscall;
		double ns = selftest_read_ns(sets[i], &by_syscall);
		const char *remark = by_syscall ? "  a system call" : "";

		if (!by_syscall && i && ns > CHEAP_READ_NS * (double)i)
			remark = "  slow: a hypervisor probably traps it";
		if (ns >= 0)
			printf("  %-24s %8.1f ns%s\n", sets[i], ns, remark);
	}
	printf("  %-24s %8.1f ns  for comparison\n", "CLOCK_THREAD_CPUTIME_ID",
	       selftest_cpu_clock_ns());
	fputs("  default events: ", stdout);
	for (unsigned int i = 0; i < plan->count; i++)
		printf("%s%s", i ? "," : "", plan->events[i].name);
	putchar('\n');
}

/* Returns how many failed. */
static int print_selftests(enum percall_source_id source)
{
	int passed = 0, failed = 0, skipped = 0;

	printf("\nSelf-test of the %s source\n", percall_source_name(source));
	for (const struct selftest *test = selftests; test->event; test++) {
		struct finding finding;
		bool opened, ok = selftest_run(test, &finding, &opened);

		printf("  %-7s %-19s %-31s ",
		       ok	? "ok"
		       : opened ? "FAILED"
				: "skipped",
		       test->event, test->about);
		if (!opened)
			puts("cannot be counted");
		else if (finding.err)
			puts(percall_strerror(finding.err));
		else if (ok)
			printf("%.0f\n", finding.observed);
		else
			printf("%.0f, expected %.0f to %.0f\n", finding.observed, finding.low,
			       finding.high);
		passed += ok;
		failed += !ok && opened;
		skipped += !opened;
	}
	printf("\n%d passed, %d failed, %d skipped\n", passed, failed, skipped);
	return failed;
}

#ifdef __x86_64__
static bool print_trial(const char *name, bool (*trial)(GError **error))
{
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) lines = NULL;

	fflush(stdout);
	if (trial(&error)) {
		printf("  %-7s %-7s %d calls, all counted\n", "ok", name, TRIAL_CALLS);
		return true;
	}
	lines = g_strsplit(error->message, "\n", -1);
	for (char **line = lines; *line; line++)
		printf("  %-7s %-7s %s\n", line == lines ? "FAILED" : "", line == lines ? name : "",
		       *line);
	return false;
}
#endif

/* Returns how many failed. */
static int print_trials(void)
{
	int failed = 0;

	puts("\nProbes in an unmodified program");
#ifdef __x86_64__
	failed += !print_trial("run", trial_run);
	failed += !print_trial("attach", trial_attach);
#else
	puts("  skipped: only x86-64 code is patched; use compiler hooks, macros or --mode sample");
#endif
	return failed;
}

int cmd_doctor(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct percall_plan plan;
	int failed;

	if (!options_parse(&usage, &argc, &argv, &error))
		return report_error(error);
	if (argc) {
		message("doctor takes only options, not '%s'", argv[0]);
		return EXIT_TROUBLE;
	}
	if (!events_plan(NULL, forced, &plan, NULL, &error))
		return report_error(error);

	print_machine(&plan);
	puts("\nSources, best first");
	for (int source = 0; source < PERCALL_SOURCES; source++)
		print_source(source, &plan);
	g_setenv("PERCALL_SOURCE", percall_source_name(plan.source), true);
	print_costs(&plan);
	failed = print_selftests(plan.source);
	if (!forced)
		failed += print_trials();
	return failed > 0;
}
