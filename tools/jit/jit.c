// SPDX-License-Identifier: MIT
/* Finds the files in which a process names its code. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/jit/source.h"
#include "tools/symbols/maps.h"
#include "tools/util/task.h"

#define SOURCES_MAX 64
#define FIRST_PAUSE_US 20000
#define LONGEST_PAUSE_US 1000000

/**
 * struct jit - see jit.h
 * @sources:	those with times first, and of them the newest first
 * @map_path:	in the process's root; NULL until some code is looked for
 * @born:	a map that is older than this is from an earlier owner of the pid
 * @our_map:	the map that is ours to delete, until that is done
 */
struct jit {
	pid_t pid;
	struct jit *parent;
	GPtrArray *sources;
	uint64_t time_ns;
	char *map_path;
	uid_t owner;
	time_t born;
	bool has_map, local;
	struct code_source *our_map;
	int64_t next_search_us, pause_us;
};

struct jit *jit_new(pid_t pid, struct jit *parent)
{
	struct jit *jit = g_rc_box_new0(struct jit);

	while (parent && !parent->sources->len)
		parent = parent->parent;
	jit->pid = pid;
	jit->parent = parent ? g_rc_box_acquire(parent) : NULL;
	jit->sources = g_ptr_array_new_with_free_func((GDestroyNotify)code_source_free);
	jit->born = time(NULL);
	return jit;
}

static void delete_our_map(struct jit *jit)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", jit->our_map->fd);
	g_autofree char *path = g_file_read_link(link, NULL);
	struct stat status;

	if (path && g_pattern_match_simple("*/tmp/perf-*.map", path) && !lstat(path, &status) &&
	    status.st_ino == jit->our_map->inode)
		unlink(path);
	jit->our_map = NULL;
}

static void jit_clear(void *data)
{
	struct jit *jit = data;

	if (jit->our_map)
		delete_our_map(jit);
	if (jit->parent)
		jit_release(jit->parent);
	g_ptr_array_unref(jit->sources);
	g_free(jit->map_path);
}

void jit_release(struct jit *jit)
{
	g_rc_box_release_full(jit, jit_clear);
}

static struct code_source *source_at(const struct jit *jit, size_t index)
{
	return jit->sources->pdata[index];
}

static struct code_source *source_of(const struct jit *jit, ino_t inode)
{
	for (size_t i = 0; i < jit->sources->len; i++)
		if (source_at(jit, i)->inode == inode)
			return source_at(jit, i);
	return NULL;
}

/* Takes @fd. Returns its source, which a search may have found already; or NULL. */
static struct code_source *add_source(struct jit *jit, int fd, bool is_map)
{
	struct stat status;
	bool regular = !fstat(fd, &status) && S_ISREG(status.st_mode);
	struct code_source *source = regular ? source_of(jit, status.st_ino) : NULL;

	if (source || !regular || jit->sources->len == SOURCES_MAX) {
		if (fd >= 0)
			close(fd);
		return source;
	}
	source = code_source_new(fd, is_map);
	g_ptr_array_insert(jit->sources, is_map ? -1 : 0, source);
	jit->has_map |= is_map;
	code_source_read(source, false);
	code_source_advance(source, jit->time_ns);
	return source;
}

void jit_mapped(struct jit *jit, const char *path)
{
	int fd;

	if (!g_pattern_match_simple("/*jit-*.dump", path))
		return;
	fd = open_in_root(jit->pid, path);
	add_source(jit, fd >= 0 ? fd : open_in_root(0, path), false);
}

void jit_adopt_log(struct jit *jit, int fd)
{
	add_source(jit, fd, false);
}

void jit_adopt_map(struct jit *jit, int fd)
{
	jit->our_map = add_source(jit, fd, true) ?: jit->our_map;
}

static void learn_identity(struct jit *jit)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d", jit->pid);
	struct stat status;

	jit->map_path = g_strdup_printf("/tmp/perf-%d.map", task_inner_id(jit->pid));
	jit->owner = stat(folder, &status) ? geteuid() : status.st_uid;
	jit->born = task_start_time(jit->pid) ?: jit->born;
	jit->local = shares_our_files(jit->pid);
}

/* /tmp is open to all, so a map counts only if the process, or root, can have written it. */
static void search_map(struct jit *jit)
{
	int fd = open_in_root(jit->local ? 0 : jit->pid, jit->map_path);
	struct stat status;

	if (fd < 0)
		return;
	if (!fstat(fd, &status) && (status.st_uid == jit->owner || !status.st_uid) &&
	    status.st_mtime >= jit->born - 2)
		add_source(jit, fd, true);
	else
		close(fd);
}

static void search_logs(struct jit *jit)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fd", jit->pid);
	g_autoptr(GDir) fds = g_dir_open(folder, 0, NULL);
	const char *name;

	while (fds && (name = g_dir_read_name(fds))) {
		g_autofree char *link = g_build_filename(folder, name, NULL);
		g_autofree char *target = g_file_read_link(link, NULL);

		if (target && g_str_has_prefix(target, "/memfd:" CODE_LOG_NAME " "))
			add_source(jit, open_in_root(0, link), false);
	}
}

/* Runs ever less often, for the sake of processes that never name their code. */
static void search(struct jit *jit)
{
	int64_t now_us = g_get_monotonic_time();

	if (now_us < jit->next_search_us)
		return;
	if (!jit->map_path)
		learn_identity(jit);
	if (!jit->has_map)
		search_map(jit);
	search_logs(jit);
	jit->pause_us = CLAMP(jit->pause_us * 2, FIRST_PAUSE_US, LONGEST_PAUSE_US);
	jit->next_search_us = now_us + MAX(jit->pause_us, 50 * (g_get_monotonic_time() - now_us));
}

void jit_read(struct jit *jit, bool last)
{
	if (last && jit->map_path && !jit->has_map)
		search_map(jit);
	for (size_t i = jit->sources->len; i--;) {
		struct code_source *source = source_at(jit, i);

		code_source_read(source, last);
		if (source->closed)
			jit->next_search_us = jit->pause_us = 0;
		if (source->closed && g_queue_is_empty(&source->changes))
			g_ptr_array_remove_index(jit->sources, i);
	}
	/* Once V8 has written to it, it has it open. */
	if (jit->our_map && jit->our_map->offset)
		delete_our_map(jit);
}

uint64_t jit_known_until(const struct jit *jit)
{
	uint64_t until = UINT64_MAX;

	for (size_t i = 0; i < jit->sources->len; i++) {
		const struct code_source *source = source_at(jit, i);

		if (!source->is_map && !(source->header.flags & DUMP_FLAG_LOG))
			until = MIN(until, source->newest_ns);
	}
	return until;
}

void jit_advance(struct jit *jit, uint64_t time_ns)
{
	jit->time_ns = MAX(jit->time_ns, time_ns);
	for (size_t i = 0; i < jit->sources->len; i++)
		code_source_advance(source_at(jit, i), time_ns);
}

void jit_advance_maps(struct jit *jit)
{
	for (size_t i = 0; i < jit->sources->len; i++) {
		if (source_at(jit, i)->is_map)
			code_source_advance(source_at(jit, i), UINT64_MAX);
	}
}

static struct jit_code *find_known(const struct jit *jit, uint64_t address)
{
	struct jit_code *code = NULL;

	for (; jit && !code; jit = jit->parent) {
		for (size_t i = 0; !code && i < jit->sources->len; i++)
			code = code_source_find(source_at(jit, i), address, 1)
				       ?: code_source_find_coming(source_at(jit, i), address);
	}
	return code;
}

struct jit_code *jit_find(struct jit *jit, uint64_t address)
{
	struct jit_code *code = find_known(jit, address);

	if (code)
		return code;
	search(jit);
	return find_known(jit, address);
}

unsigned int jit_take_bad_entries(struct jit *jit)
{
	unsigned int count = 0;

	for (size_t i = 0; i < jit->sources->len; i++) {
		count += source_at(jit, i)->bad_entries;
		source_at(jit, i)->bad_entries = 0;
	}
	return count;
}
