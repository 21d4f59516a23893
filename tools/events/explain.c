// SPDX-License-Identifier: MIT
/* Why a source of counts is out of reach, and what would bring it in reach. */
#include "lib/set/machine.h"
#include "tools/events/events.h"

#include <percall.h>
#include <sys/prctl.h>

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

static bool file_says(const char *path, const char *word)
{
	char text[128];

	return !percall_read_text(path, text, sizeof(text)) && strstr(text, word);
}

static int paranoia(void)
{
	char text[16];

	return percall_read_text(PARANOID, text, sizeof(text)) ? -1
							       : g_ascii_strtoll(text, NULL, 10);
}

static bool locked_down(void)
{
	return file_says("/sys/kernel/security/lockdown", "[integrity]") ||
	       file_says("/sys/kernel/security/lockdown", "[confidentiality]");
}

static bool wants_signed_modules(void)
{
	return file_says("/sys/module/module/parameters/sig_enforce", "Y");
}

static bool loads_modules(void)
{
	return file_says("/proc/sys/kernel/modules_disabled", "0");
}

static bool module_loaded(void)
{
	return file_says("/sys/module/percall/initstate", "live");
}

/* perf's own refusals are EACCES; EPERM and ENOSYS are what filters usually give. */
static bool filtered(int err)
{
	return (err == -EPERM || err == -ENOSYS) && prctl(PR_GET_SECCOMP) > 0;
}

static const char *explain_module(int err)
{
	if (err == -EACCES || err == -EPERM)
		return access(PERCALL_DEVICE, R_OK) ? PERCALL_DEVICE
			       " is for root and the group 'percall'"
						    : "counting in the kernel needs CAP_PERFMON";
	if (err == -EPROTO)
		return "the loaded percall.ko has another ABI version than this percall";
	if (err == -EOPNOTSUPP)
		return "the module cannot count that on this kernel";
	if (err == -ENOSYS)
		return "reading counters on a hybrid CPU needs glibc's rseq, which is switched off";
	if (err != -ENXIO)
		return percall_strerror(err);
	if (module_loaded())
		return "the module is loaded, but " PERCALL_DEVICE " is not visible from here";
	if (locked_down())
		return "the module is not loaded, and kernel lockdown (Secure Boot) refuses unsigned modules";
	if (wants_signed_modules())
		return "the module is not loaded, and this kernel refuses unsigned modules";
	return loads_modules() ? "the module is not loaded" : "this kernel does not load modules";
}

static char *explain_perf(int err)
{
	int level = paranoia();

	if (filtered(err))
		return g_strdup("a seccomp filter, as in a container, forbids perf_event_open");
	if (err == -ENOSYS)
		return g_strdup("this kernel has no perf_event_open");
	if (err == -ENOENT || err == -EOPNOTSUPP)
		return g_strdup(percall_strerror(-ENODEV));
	if (err == -EINVAL)
		return g_strdup("the kernel refuses the event in this form");
	if (err != -EACCES && err != -EPERM)
		return g_strdup(percall_strerror(err));
	if (level > 2)
		return g_strdup_printf(
			"kernel.perf_event_paranoid is %d, which denies perf to ordinary users",
			level);
	if (level > 0)
		return g_strdup_printf(
			"kernel.perf_event_paranoid is %d, which lets users count only their own processes%s",
			level, level == 2 ? ", in user mode" : "");
	return g_strdup("a security module or the lack of CAP_PERFMON forbids it");
}

char *events_explain(enum percall_source_id source, int err)
{
	if (source == PERCALL_SOURCE_MODULE)
		return g_strdup(explain_module(err));
	if (source == PERCALL_SOURCE_PERF)
		return explain_perf(err);
	return g_strdup("the clock source counts only time, switches and page faults");
}

static char *remedy_module(int err)
{
	if (err == -EPROTO)
		return g_strdup("make kmod && sudo rmmod percall && sudo insmod percall.ko");
	if (err == -EBUSY)
		return g_strdup("sudo sysctl kernel.ftrace_enabled=1");
	if (err == -EACCES && access(PERCALL_DEVICE, R_OK))
		return g_strdup("sudo groupadd -f percall && sudo chgrp percall " PERCALL_DEVICE
				" && sudo usermod -aG percall $USER && newgrp percall");
	if (err != -ENXIO)
		return NULL;
	if (module_loaded())
		return g_strdup("docker run --device " PERCALL_DEVICE " ...");
	if (locked_down() || wants_signed_modules() || !loads_modules())
		return NULL;
	return g_strdup("make kmod && sudo insmod percall.ko");
}

char *events_remedy(enum percall_source_id source, int err)
{
	if (err == -ENOEXEC)
		return g_strdup(file_says("/proc/sys/kernel/perf_user_access", "0")
					? "sudo sysctl kernel.perf_user_access=1"
					: "echo 1 | sudo tee " PERCALL_PMU_FOLDER "/cpu*/rdpmc");
	if (source == PERCALL_SOURCE_MODULE)
		return remedy_module(err);
	if (source != PERCALL_SOURCE_PERF)
		return NULL;
	if (filtered(err))
		return g_strdup("docker run --cap-add PERFMON ...");
	if (err == -ENOBUFS)
		return g_strdup("sudo sysctl kernel.perf_event_mlock_kb=8192");
	if ((err == -EACCES || err == -EPERM) && paranoia() > 0)
		return g_strdup_printf("sudo sysctl kernel.perf_event_paranoid=%d",
				       MIN(paranoia() - 1, 2));
	return NULL;
}
