// SPDX-License-Identifier: MIT
/* Facts about processes, from /proc. */
#include "tools/util/proc.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
	STAT_PPID = 1,
	STAT_MINFLT = 7,
	STAT_MAJFLT = 9,
	STAT_UTIME = 11,
	STAT_STIME = 12,
	STAT_THREADS = 17,
	STAT_STARTTIME = 19,
};

int proc_open(pid_t pid, const char *name, int flags)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);

	return open(path, flags | O_CLOEXEC);
}

/* The process chooses what is there, and opening a device or a FIFO could act or block. */
int proc_open_memfd(pid_t pid, int fd)
{
	g_autofree char *theirs = g_strdup_printf("fd/%d", fd);
	int handle = proc_open(proc_live_thread(pid), theirs, O_PATH), file = -1;
	g_autofree char *held = g_strdup_printf("/proc/self/fd/%d", handle);
	struct stat status;

	if (handle < 0)
		return -1;
	errno = EBADF;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) && !status.st_nlink)
		file = open(held, O_RDWR | O_CLOEXEC);
	close(handle);
	return file;
}

char *proc_read(pid_t pid, const char *name, size_t *size)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text;

	return g_file_get_contents(path, &text, size, NULL) ? text : NULL;
}

long proc_setting(const char *path, long otherwise)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : otherwise;
}

char *proc_status(pid_t pid, const char *field)
{
	g_autofree char *status = proc_read(pid, "status", NULL);
	g_autofree char *label = g_strconcat("\n", field, ":", NULL);
	const char *value = status ? strstr(status, label) : NULL;

	if (!value)
		return NULL;
	value += strlen(label);
	return g_strstrip(g_strndup(value, strcspn(value, "\n")));
}

long proc_status_number(pid_t pid, const char *field)
{
	g_autofree char *value = proc_status(pid, field);

	return value ? strtol(value, NULL, 10) : -1;
}

char proc_state(pid_t id)
{
	g_autofree char *state = proc_status(id, "State");

	return state ? *state : 'X';
}

static bool read_stat(pid_t pid, const char *name, struct proc_stat *stat)
{
	g_autofree char *text = proc_read(pid, name, NULL);
	const char *name_end = text ? strrchr(text, ')') : NULL;
	g_auto(GStrv) fields = name_end ? g_strsplit(name_end + 2, " ", STAT_STARTTIME + 2) : NULL;

	if (!fields || g_strv_length(fields) <= STAT_STARTTIME)
		return false;
	*stat = (struct proc_stat){
		.cpu = strtoull(fields[STAT_UTIME], NULL, 10) +
		       strtoull(fields[STAT_STIME], NULL, 10),
		.started = strtoull(fields[STAT_STARTTIME], NULL, 10),
		.threads = strtoul(fields[STAT_THREADS], NULL, 10),
		.faults = strtoull(fields[STAT_MINFLT], NULL, 10) +
			  strtoull(fields[STAT_MAJFLT], NULL, 10),
		.parent = strtol(fields[STAT_PPID], NULL, 10),
	};
	return true;
}

bool proc_stat(pid_t pid, struct proc_stat *stat)
{
	return read_stat(pid, "stat", stat);
}

bool proc_thread_stat(pid_t tid, struct proc_stat *stat)
{
	g_autofree char *name = g_strdup_printf("task/%d/stat", tid);

	return read_stat(tid, name, stat);
}

bool proc_has_shadow_stack(pid_t pid)
{
	g_autofree char *features = proc_status(pid, "x86_Thread_features");

	return features && strstr(features, "shstk");
}

bool proc_is_alive(pid_t pid)
{
	return !strchr("ZX", proc_state(pid)) || proc_status_number(pid, "Threads") > 1;
}

char *command_line(char *const argv[])
{
	GString *line = g_string_new("");

	for (char *const *arg = argv; *arg; arg++) {
		bool plain = **arg && !strpbrk(*arg, " \t\n\"'\\$`&|;<>()*?[]#");
		g_autofree char *word = plain ? g_strdup(*arg) : g_shell_quote(*arg);

		g_string_append_printf(line, "%s%s", arg == argv ? "" : " ", word);
	}
	return g_string_free(line, false);
}

/* Whether a program has written its title over its arguments, and maybe over a part of more. */
static bool is_title(const char *bytes, size_t size)
{
	return size && (bytes[size - 1] || strlen(bytes) == size - 1 || !bytes[strlen(bytes) + 1]);
}

char *proc_command(pid_t pid)
{
	g_autoptr(GPtrArray) argv = g_ptr_array_new();
	size_t size = 0;
	g_autofree char *bytes = proc_read(pid, "cmdline", &size);

	if (!bytes || !*bytes) {
		char *name = proc_read(pid, "comm", NULL);

		return name ? g_strchomp(name) : NULL;
	}
	if (is_title(bytes, size))
		return g_strchomp(g_steal_pointer(&bytes));
	for (char *arg = bytes; arg < bytes + size; arg += strlen(arg) + 1)
		g_ptr_array_add(argv, arg);
	g_ptr_array_add(argv, NULL);
	return command_line((char **)argv->pdata);
}

static GArray *list_numbers(const char *path)
{
	GArray *numbers = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	const char *name;

	while (folder && (name = g_dir_read_name(folder))) {
		pid_t number = strtol(name, NULL, 10);

		if (number > 0)
			g_array_append_val(numbers, number);
	}
	return numbers;
}

GArray *proc_all(void)
{
	return list_numbers("/proc");
}

GArray *proc_threads(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

	return list_numbers(path);
}

pid_t proc_live_thread(pid_t pid)
{
	g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
	g_autoptr(GArray) tids = NULL;
	char unused;

	if (readlink(program, &unused, 1) >= 0 || errno != ENOENT)
		return pid;
	tids = proc_threads(pid);
	return tids->len > 1 ? g_array_index(tids, pid_t, 1) : pid;
}

uint64_t proc_image(pid_t pid)
{
	size_t size = 0;
	g_autofree char *vector = proc_read(proc_live_thread(pid), "auxv", &size);
	g_autoptr(GBytes) bytes = g_bytes_new_static(vector, size);

	/* In the middle of an exec it holds only its end mark. */
	return size > 2 * sizeof(uint64_t) ? g_bytes_hash(bytes) | 1ULL << 32 : 0;
}

char *proc_maps_until(pid_t pid, uint64_t address)
{
	int fd = proc_open(proc_live_thread(pid), "maps", O_RDONLY);
	char chunk[4096];
	GString *maps;
	ssize_t size;

	if (fd < 0)
		return NULL;
	maps = g_string_new(NULL);
	while ((size = read(fd, chunk, sizeof(chunk))) > 0) {
		const char *end, *line;

		g_string_append_len(maps, chunk, size);
		end = memrchr(maps->str, '\n', maps->len);
		line = end ? memrchr(maps->str, '\n', end - maps->str) : NULL;
		if (line && strtoull(line + 1, NULL, 16) > address) {
			g_string_truncate(maps, end + 1 - maps->str);
			break;
		}
	}
	close(fd);
	return g_string_free(maps, false);
}

char *proc_maps(pid_t pid)
{
	return proc_maps_until(pid, UINT64_MAX);
}

/* "START-END rwxp OFFSET DEVICE INODE   PATH" */
bool proc_next_region(char **maps, struct region *region)
{
	char *line = strsep(maps, "\n"), *at;

	if (!line || !*line)
		return false;
	region->start = strtoull(line, &at, 16);
	region->end = strtoull(at + 1, &at, 16);
	region->readable = at[1] == 'r';
	region->writable = at[2] == 'w';
	region->executable = at[3] == 'x';
	region->shared = at[4] == 's';
	region->offset = strtoull(at + 5, &at, 16);
	region->inode = strtoull(strchrnul(at + 1, ' '), &at, 10);
	region->path = at + strspn(at, " ");
	return true;
}

bool proc_belongs_to(pid_t pid, uid_t user)
{
	size_t size = 0;
	g_autofree Elf64_auxv_t *vector = (void *)proc_read(proc_live_thread(pid), "auxv", &size);
	g_autofree char *ids = proc_status(pid, "Uid");
	const char *effective = ids ? strchr(ids, '\t') : NULL;

	for (size_t i = 0; effective && i < size / sizeof(*vector); i++)
		if (vector[i].a_type == AT_SECURE)
			return !vector[i].a_un.a_val && strtoul(effective, NULL, 10) == user;
	return false;
}

GArray *proc_children(pid_t pid)
{
	GArray *pids = proc_all();

	for (unsigned int i = pids->len; i--;)
		if (proc_status_number(g_array_index(pids, pid_t, i), "PPid") != pid)
			g_array_remove_index_fast(pids, i);
	return pids;
}
