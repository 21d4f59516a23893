// SPDX-License-Identifier: MIT
/* The kernel refuses with a bare EPERM. This works out why, and what would help. */
#include "tools/inject/refusal.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *refusal_explain(const struct standing *standing, int err)
{
	if (standing->yama >= 3)
		return g_strdup(
			"Yama forbids attaching until the next boot (kernel.yama.ptrace_scope "
			"is 3); use --mode sample");
	if (!standing->capable && standing->root)
		return g_strdup(
			"percall is root without CAP_SYS_PTRACE; in a container, add it with "
			"--cap-add=SYS_PTRACE");
	if (!standing->capable && standing->other_user)
		return g_strdup("it belongs to another user or group; run percall with sudo");
	if (!standing->capable && standing->undumpable)
		return g_strdup("it has changed its user or turned off core dumps, which shuts out "
				"its owner too; run percall with sudo");
	if (standing->tracer) {
		g_autofree char *name = proc_read(standing->tracer, "comm", NULL);

		return g_strdup_printf(
			"a debugger has it (%s, process %d); detach that first, or use "
			"--mode sample",
			name ? g_strchomp(name) : "?", standing->tracer);
	}
	if (!standing->capable && standing->yama)
		return g_strdup_printf(
			"Yama forbids it (kernel.yama.ptrace_scope is %ld); run percall "
			"with sudo, or 'sysctl kernel.yama.ptrace_scope=0'%s",
			standing->yama,
			standing->yama == 1 ? ", or start the program with 'percall run'" : "");
	if (standing->confined)
		return g_strdup(
			"a seccomp filter denies ptrace to percall; attach from outside the "
			"container, or start the program with 'percall run'");
	return g_strdup_printf(
		"%s, probably from SELinux or AppArmor; see the audit log, or start the "
		"program with 'percall run'",
		g_strerror(err));
}

/* The real, effective and saved ids must all be ours. */
static bool ids_differ(pid_t pid, const char *field, unsigned long own)
{
	g_autofree char *ids = proc_status(pid, field);
	char *at = ids;

	for (int i = 0; ids && i < 3; i++)
		if (strtoul(at, &at, 10) != own)
			return true;
	return false;
}

static struct standing standing_with(pid_t pid)
{
	g_autofree char *capabilities = proc_status(getpid(), "CapEff");
	g_autofree char *memory = g_strdup_printf("/proc/%d/mem", pid);

	struct stat status;

	return (struct standing){
		.tracer = MAX(proc_status_number(pid, "TracerPid"), 0),
		.yama = proc_setting("/proc/sys/kernel/yama/ptrace_scope", 0),
		.capable = capabilities && strtoull(capabilities, NULL, 16) >> CAP_SYS_PTRACE & 1,
		.root = !geteuid(),
		.confined = proc_status_number(getpid(), "Seccomp") > 0,
		.other_user = ids_differ(pid, "Uid", getuid()) || ids_differ(pid, "Gid", getgid()),
		.undumpable = !stat(memory, &status) && status.st_uid != getuid(),
	};
}

bool refusal_fail(pid_t pid, int err, GError **error)
{
	struct standing standing = standing_with(pid);
	g_autofree char *why = NULL;

	if (!proc_is_alive(pid))
		return fail(error, "process %d has ended", pid);
	why = err == EPERM || err == EACCES ? refusal_explain(&standing, err)
					    : g_strdup(g_strerror(err));
	return fail(error, "cannot attach to process %d: %s", pid, why);
}

static int open_entry(pid_t pid, const char *name, int flags, GError **error)
{
	int fd = proc_open(proc_live_thread(pid), name, flags);

	if (fd < 0)
		refusal_fail(pid, errno, error);
	return fd;
}

bool inject_may_read(pid_t pid, GError **error)
{
	int fd = open_entry(pid, "maps", O_RDONLY, error);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

int inject_open_memory(pid_t pid, GError **error)
{
	return open_entry(pid, "mem", O_RDWR, error);
}
