// SPDX-License-Identifier: MIT
#include "lib/agent/board.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct agent_board *board;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *sites;
static bool shown[1 << 16];

int board_create(void)
{
	int fd = memfd_create("percall-agent", MFD_CLOEXEC | MFD_ALLOW_SEALING), err;
	void *memory = MAP_FAILED;

	if (fd < 0)
		return -errno;
	/* In the place of the last one, which a class being loaded may still be reading. */
	if (!ftruncate(fd, sizeof(*board)) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		memory = mmap(board, sizeof(*board), PROT_READ | PROT_WRITE,
			      MAP_SHARED | (board ? MAP_FIXED : 0), fd, 0);
	if (memory == MAP_FAILED) {
		err = -errno;
		close(fd);
		return err;
	}
	board = memory;
	memset(shown, 0, sizeof(shown));
	return fd;
}

bool board_fetch(void)
{
	return percall_link_give(AGENT_BOARD, board_create());
}

bool board_next_rule(uint32_t *position, struct rule *rule)
{
	const char *text = board->rules.text + *position;

	if (*position >= __atomic_load_n(&board->rules.bytes, __ATOMIC_ACQUIRE))
		return false;
	*rule = (struct rule){ .kind = text[0], .name = text + 1, .other = strchr(text, 0) + 1 };
	*position = strchr(rule->other, 0) + 1 - board->rules.text;
	return true;
}

static bool matches(const char *glob, const char *text)
{
	return !strcmp(glob, text) || !fnmatch(glob, text, 0);
}

static size_t literal_length(const char *glob)
{
	return strcspn(glob, "*?[\\");
}

static bool reaches(const struct rule *rule, const char *module, bool is_system)
{
	return matches(rule->other, module) &&
	       (!is_system || literal_length(rule->name) || literal_length(rule->other));
}

/* So that the tool does not say that the glob which ends at @position has matched nothing. */
static void show_example(uint32_t position, const struct percall_site *site)
{
	if (position < sizeof(shown) &&
	    !__atomic_exchange_n(&shown[position], true, __ATOMIC_RELAXED))
		board_skip(site, "");
}

bool board_wants(const struct percall_site *site, bool is_system)
{
	bool has_only = false, chosen = false, skipped = false;
	char override = 0;
	struct rule rule;

	for (uint32_t position = 0; board_next_rule(&position, &rule);) {
		has_only |= rule.kind == RULE_ONLY;
		if (rule.kind == RULE_ON || rule.kind == RULE_OFF) {
			if (!strcmp(rule.name, site->name) && !strcmp(rule.other, site->signature))
				override = rule.kind;
		} else if (reaches(&rule, site->module, is_system && rule.kind == RULE_ONLY) &&
			   matches(rule.name, site->name)) {
			chosen |= rule.kind == RULE_ONLY;
			skipped |= rule.kind == RULE_SKIP;
			show_example(position, site);
		}
	}
	if (override)
		return override == RULE_ON;
	return (has_only ? chosen : !is_system) && !skipped;
}

bool board_may_want(const char *prefix, const char *module, bool is_system)
{
	size_t length = strlen(prefix);
	bool has_only = false;
	struct rule rule;

	for (uint32_t position = 0; board_next_rule(&position, &rule);) {
		size_t literal = literal_length(rule.name);

		has_only |= rule.kind == RULE_ONLY;
		if (!strncmp(rule.name, prefix, literal < length ? literal : length) &&
		    (rule.kind == RULE_ON ||
		     (rule.kind == RULE_ONLY && reaches(&rule, module, is_system))))
			return true;
	}
	return !has_only && !is_system;
}

void board_skip(const struct percall_site *site, const char *reason)
{
	const char *strings[] = { site->name, site->signature, site->module, reason };

	pthread_mutex_lock(&lock);
	board_append(&board->skipped, strings, sizeof(strings) / sizeof(*strings));
	pthread_mutex_unlock(&lock);
}

void board_name_thread(pid_t tid, const char *name)
{
	char id[16];

	snprintf(id, sizeof(id), "%d", tid);
	pthread_mutex_lock(&lock);
	board_append(&board->threads, (const char *[]){ id, name }, 2);
	pthread_mutex_unlock(&lock);
}

void board_trouble(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(board->trouble, sizeof(board->trouble), format, arguments);
	va_end(arguments);
}

static int compare_sites(const void *left, const void *right)
{
	const struct percall_site *a = left, *b = right;

	return strcmp(a->name, b->name) ?:
		       strcmp(a->signature, b->signature) ?: strcmp(a->module, b->module);
}

static const char *place_string(char **room, const char *text)
{
	char *start = *room;

	*room = stpcpy(start, text) + 1;
	return start;
}

static struct percall_site *copy_site(const struct percall_site *site)
{
	const char *file = site->file ?: "";
	struct percall_site *copy =
		malloc(sizeof(*copy) + strlen(site->name) + strlen(site->module) +
		       strlen(site->signature) + strlen(file) + 4);
	char *room;

	if (!copy)
		return NULL;
	*copy = *site;
	room = (char *)(copy + 1);
	copy->name = place_string(&room, site->name);
	copy->signature = place_string(&room, site->signature);
	copy->module = place_string(&room, site->module);
	copy->file = place_string(&room, file);
	return copy;
}

const struct percall_site *site_intern(const struct percall_site *site)
{
	struct percall_site *own, **found;

	pthread_mutex_lock(&lock);
	found = tfind(site, &sites, compare_sites);
	own = found ? *found : copy_site(site);
	/* If this fails, the site is only not shared. */
	if (own && !found)
		tsearch(own, &sites, compare_sites);
	pthread_mutex_unlock(&lock);
	return own;
}
