// SPDX-License-Identifier: MIT
#include "tools/runtime/agent.h"

#include "lib/agent/agent.h"
#include "lib/jvm/versions.h"
#include "tools/inject/inject.h"
#include "tools/profile/profile.h"
#include "tools/util/filter.h"
#include "tools/util/memory.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"
#include "tools/util/self.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ATTACH_TIMEOUT_US (60 * G_USEC_PER_SEC)
#define ATTACH_POLL_US 100000

/* A method whose probes this tool has put in or taken out. */
struct change {
	char *name, *signature;
	const char *reason; /* NULL if it has probes now */
};

struct agent {
	struct agent_board *board;
	struct filter *filter;
	GArray *changes;
	uint32_t threads_read; /* bytes of that list */
	bool lost;
};

static bool add_rule(struct agent *agent, char kind, const char *name, const char *other)
{
	g_autofree char *first = g_strdup_printf("%c%s", kind, name);

	return board_append(&agent->board->rules, (const char *[]){ first, other }, 2);
}

static void add_glob(void *agent, bool skip, const char *function, const char *module)
{
	add_rule(agent, skip ? RULE_SKIP : RULE_ONLY, function, module);
}

static void clear_change(void *item)
{
	struct change *change = item;

	g_free(change->name);
	g_free(change->signature);
}

struct agent *agent_open(int fd, struct filter *filter, GError **error)
{
	struct agent_board *board = memory_map_sealed(fd, sizeof(*board));
	struct agent *agent;

	if (!board) {
		fail(error, "the process has an agent from another release of percall");
		return NULL;
	}
	agent = g_new(struct agent, 1);
	*agent = (struct agent){ .board = board,
				 .filter = filter,
				 .changes = g_array_new(FALSE, FALSE, sizeof(struct change)) };
	g_array_set_clear_func(agent->changes, clear_change);
	/* If another tool was here first, its choice stands. */
	if (!board->asked)
		filter_each(filter, add_glob, agent);
	return agent;
}

void agent_free(struct agent *agent)
{
	if (!agent)
		return;
	munmap(agent->board, sizeof(*agent->board));
	g_array_unref(agent->changes);
	g_free(agent);
}

void agent_wake(struct agent *agent)
{
	__atomic_add_fetch(&agent->board->asked, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, &agent->board->asked, FUTEX_WAKE, 1);
}

bool agent_is_busy(const struct agent *agent)
{
	return __atomic_load_n(&agent->board->done, __ATOMIC_ACQUIRE) != agent->board->asked;
}

char *agent_trouble(const struct agent *agent)
{
	const char *text = agent->board->trouble;

	return *text ? g_strndup(text, sizeof(agent->board->trouble)) : NULL;
}

/* Returns the board's descriptor in the tool, or -1. */
static int start_agent(pid_t pid, int64_t deadline_us, GError **error)
{
	g_autofree char *library = self_file(AGENT_JVM_FILE, error);
	uint64_t image = proc_image(pid), function, result;
	int fd;

	if (!library || !inject_library(pid, library, error))
		return -1;
	function = inject_find_symbol(pid, AGENT_JVM_FILE, AGENT_ATTACH);
	if (!function) {
		fail(error, "process %d has not loaded %s", pid, library);
		return -1;
	}
	for (;;) {
		if (!inject_call(pid, image, function, (uint64_t[6]){ 0 }, &result, error))
			return -1;
		if ((int)result != -EAGAIN || g_get_monotonic_time() > deadline_us)
			break;
		g_usleep(ATTACH_POLL_US);
	}
	fd = (int)result < 0 ? -1 : proc_open_memfd(pid, result);
	if ((int)result == -EALREADY)
		fail(error, "process %d is being recorded by percall run", pid);
	else if (fd < 0)
		fail(error, "cannot start the agent in process %d: %s", pid,
		     g_strerror((int)result < 0 ? -(int)result : errno));
	return fd;
}

struct agent *agent_attach(pid_t pid, struct filter *filter, GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + ATTACH_TIMEOUT_US;
	int fd = start_agent(pid, deadline_us, error);
	struct agent *agent;

	if (fd < 0)
		return NULL;
	agent = agent_open(fd, filter, error);
	close(fd);
	if (agent)
		agent_wake(agent);
	return agent;
}

bool agent_recall(struct agent *agent, pid_t pid, GError **error)
{
	struct agent_board *old = agent->board;
	struct agent *fresh;

	if (agent->lost || !__atomic_load_n(&old->left, __ATOMIC_ACQUIRE))
		return true;
	fresh = agent_attach(pid, agent->filter, error);
	agent->lost = !fresh;
	if (!fresh)
		return false;
	agent->board = fresh->board;
	fresh->board = old;
	agent_free(fresh);
	for (guint i = 0; i < agent->changes->len; i++) {
		const struct change *change = &g_array_index(agent->changes, struct change, i);

		add_rule(agent, change->reason ? RULE_OFF : RULE_ON, change->name,
			 change->signature);
	}
	agent_wake(agent);
	return true;
}

bool agent_set_probe(struct agent *agent, const char *name, const char *signature, bool on,
		     const char *reason)
{
	struct change change = { .reason = on ? NULL : reason };

	if (!add_rule(agent, on ? RULE_ON : RULE_OFF, name, signature))
		return false;
	change.name = g_strdup(name);
	change.signature = g_strdup(signature);
	g_array_append_val(agent->changes, change);
	return true;
}

bool agent_has_changed(const struct agent *agent, const char *name, const char *signature)
{
	for (guint i = 0; i < agent->changes->len; i++) {
		const struct change *change = &g_array_index(agent->changes, struct change, i);

		if (!strcmp(change->name, name) && !strcmp(change->signature, signature))
			return true;
	}
	return false;
}

static struct profile_function *function_of(struct profile *profile, const char *module,
					    const char *name, const char *signature)
{
	uint32_t index =
		profile_function(profile, profile_module(profile, module, ""), name, signature, 0);

	return &profile->functions[index];
}

static void set_reason(struct profile *profile, struct profile_function *function,
		       const char *reason)
{
	function->skip_reason = profile_string(profile, reason);
	function->flags = (function->flags & ~FUNCTION_SKIPPED) | (reason ? FUNCTION_SKIPPED : 0);
}

void agent_threads(struct agent *agent, thread_visitor *visit, void *data)
{
	const struct board_list *list = &agent->board->threads;
	uint32_t bytes = __atomic_load_n(&list->bytes, __ATOMIC_ACQUIRE),
		 from = agent->threads_read;
	g_autoptr(GString) copy = NULL;
	const char *id = NULL;

	if (bytes <= from || bytes > BOARD_LIST_BYTES)
		return;
	copy = g_string_new_len(list->text + from, bytes - from);
	agent->threads_read = bytes;
	for (const char *at = copy->str; at < copy->str + copy->len; at += strlen(at) + 1) {
		if (id)
			visit(data, strtol(id, NULL, 10), at, NULL);
		id = id ? NULL : at;
	}
}

void agent_describe(const struct agent *agent, struct profile *profile)
{
	const struct board_list *list = &agent->board->skipped;
	uint32_t bytes = __atomic_load_n(&list->bytes, __ATOMIC_ACQUIRE);
	g_autoptr(GString) copy = g_string_new_len(list->text, MIN(bytes, BOARD_LIST_BYTES));
	const char *parts[4];
	size_t count = 0;

	for (const char *at = copy->str; at < copy->str + copy->len; at += strlen(at) + 1) {
		parts[count++] = at;
		count %= G_N_ELEMENTS(parts);
		if (!count && !*parts[3])
			filter_wants(agent->filter, parts[2], parts[0], NULL);
		else if (!count)
			set_reason(profile, function_of(profile, parts[2], parts[0], parts[1]),
				   parts[3]);
	}
	for (guint i = 0; i < agent->changes->len; i++) {
		const struct change *change = &g_array_index(agent->changes, struct change, i);
		struct profile_function *function =
			function_of(profile, JVM_MODULE, change->name, change->signature);

		function->flags |= FUNCTION_PARTIAL;
		set_reason(profile, function, change->reason);
	}
}
