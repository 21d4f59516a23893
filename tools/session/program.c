// SPDX-License-Identifier: MIT
/* Tells from a program's file whether libpercall can be loaded into it. */
#include "tools/session/program.h"
#include "lib/jit/v8.h"
#include "lib/link/wire.h"
#include "tools/session/java_options.h"
#include "tools/symbols/maps.h"
#include "tools/util/proc.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MAX_INTERPRETERS 5 /* as in the kernel's exec_binprm() */

#ifdef __x86_64__
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

/* More than the start-up code and the linker's stubs have of unwind tables, and of code. */
#define START_UP_UNWIND_BYTES 256
#define START_UP_CODE_BYTES 4096

static bool holds(Elf_Scn *section, const char *text)
{
	const Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}

static void examine_loader(Elf *elf, struct program *program)
{
	size_t count, size;
	const char *file = elf_rawfile(elf, &size);
	GElf_Phdr header;

	program->is_static = true;
	if (!file || elf_getphdrnum(elf, &count))
		return;
	for (size_t i = 0; i < count && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_INTERP || header.p_offset > size ||
		    header.p_filesz > size - header.p_offset)
			continue;
		program->is_static = false;
		program->other_libc =
			!memmem(file + header.p_offset, header.p_filesz, "/ld-linux", 9);
	}
}

static void examine_dynamic(Elf *elf, Elf_Scn *section, size_t strings, struct program *program)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, strings, entry.d_un.d_val);

		if (!name)
			continue;
		/* The loader itself, started by hand. */
		if (entry.d_tag == DT_SONAME && g_str_has_prefix(name, "ld-linux"))
			program->is_static = false;
		if (entry.d_tag == DT_NEEDED && !g_str_has_prefix(name, "libc.so") &&
		    !g_str_has_prefix(name, "libm.so"))
			program->has_libraries = true;
		if (entry.d_tag == DT_NEEDED && g_str_has_prefix(name, "libnode."))
			program->v8 = true;
		if (entry.d_tag == DT_NEEDED && !strcmp(name, "libjli.so"))
			program->java = true;
		if (entry.d_tag == DT_NEEDED && !strpbrk(name, ": ") &&
		    (g_str_has_prefix(name, "libasan.") || g_str_has_prefix(name, "libtsan.") ||
		     g_str_has_prefix(name, "libclang_rt.asan"))) {
			g_strlcpy(program->runtime, name, sizeof(program->runtime));
			program->sanitized = true;
		}
	}
}

static void examine_names(Elf_Scn *names, struct program *program)
{
	program->sanitized |= holds(names, "__asan_init") || holds(names, "__tsan_init") ||
			      holds(names, "__msan_init");
	program->v8 |= holds(names, V8_SET_FLAGS);
	program->own_probes |= holds(names, "__cyg_profile_func_enter") ||
			       holds(names, "percall_site_enter") ||
			       holds(names, "mono_profiler_create");
}

static void examine_elf(Elf *elf, struct program *program)
{
	Elf_Scn *section = NULL, *constants = NULL;
	GElf_Ehdr file;
	GElf_Shdr header;
	size_t names, code = 0, unwind = 0;
	bool has_symbols = false;

	if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names))
		return;
	program->foreign = file.e_ident[EI_CLASS] != ELFCLASS64 || file.e_machine != OWN_MACHINE;
	examine_loader(elf, program);

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		if (header.sh_type == SHT_DYNAMIC)
			examine_dynamic(elf, section, header.sh_link, program);
		else if (!strcmp(name, ".go.buildinfo") || !strcmp(name, ".gopclntab"))
			program->go = true;
		else if (!strcmp(name, ".dynstr"))
			examine_names(section, program);
		else if (!strcmp(name, "percall_probes"))
			program->own_probes = true;
		else if (!strcmp(name, ".rodata"))
			constants = section;
		else if (!strcmp(name, ".text"))
			code = header.sh_size;
		else if (!strcmp(name, ".eh_frame"))
			unwind = header.sh_size;
		has_symbols |= header.sh_type == SHT_SYMTAB || !strcmp(name, ".gnu_debugdata");
	}
	program->opaque = !has_symbols && unwind < START_UP_UNWIND_BYTES &&
			  code > START_UP_CODE_BYTES && !program->has_libraries;
	/* The variable's name is there even after strip. */
	program->has_percall =
		program->is_static && constants && holds(constants, PERCALL_LINK_VARIABLE);
}

static bool is_privileged(const char *path, const struct stat *status, const struct ucred *runner)
{
	struct statvfs mount;

	if (!statvfs(path, &mount) && (mount.f_flag & ST_NOSUID))
		return false;
	return ((status->st_mode & S_ISUID) && status->st_uid != runner->uid) ||
	       ((status->st_mode & S_ISGID) && status->st_gid != runner->gid) ||
	       (runner->uid && getxattr(path, "security.capability", NULL, 0) > 0);
}

/*
 * If @file is a script, opens its interpreter as process @pid would find it. With @past_env,
 * "#!/usr/bin/env NAME" gives the NAME in the tool's PATH.
 */
static int open_interpreter(int file, pid_t pid, bool past_env)
{
	g_autofree char *path = NULL;
	char line[256] = "", *name, *argument, *rest;

	if (pread(file, line, sizeof(line) - 1, 0) < 3 || !g_str_has_prefix(line, "#!"))
		return -1;
	line[strcspn(line, "\n")] = '\0';
	name = strtok_r(line + 2, " \t", &rest);
	if (!name)
		return -1;
	argument = strtok_r(NULL, " \t", &rest);
	if (past_env && argument && g_str_has_suffix(name, "/env"))
		path = g_find_program_in_path(argument);
	if (!path)
		path = g_strdup_printf("/proc/%d/%s/%s", pid, *name == '/' ? "root" : "cwd", name);
	return open(path, O_PATH | O_CLOEXEC);
}

/* A JDK keeps its launchers in bin/, and its version in the file "release" beside that. */
static int java_version(const char *link, pid_t pid)
{
	g_autofree char *launcher = g_file_read_link(link, NULL);
	g_autofree char *path = g_canonicalize_filename("../../release", launcher ?: "/");
	char text[4096] = "";
	const char *version = NULL;
	int fd = open_in_root(pid, path);

	if (fd < 0)
		return 0;
	if (read(fd, text, sizeof(text) - 1) > 0)
		version = strstr(text, "JAVA_VERSION=\"");
	close(fd);
	return version ? (int)strtol(strchr(version, '"') + 1, NULL, 10) : 0;
}

/* Returns the interpreter to go on with, or -1. */
static int examine_file(int fd, const struct ucred *runner, bool past_env, struct program *program)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct stat status;
	int file, interpreter;
	Elf *elf;

	*program = (struct program){};
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return -1;
	program->privileged = is_privileged(path, &status, runner);
	file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file < 0) {
		program->unreadable = true;
		return -1;
	}
	elf_version(EV_CURRENT);
	elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	if (elf_kind(elf) == ELF_K_ELF)
		examine_elf(elf, program);
	elf_end(elf);
	program->java_version = program->java ? java_version(path, runner->pid) : 0;
	interpreter = open_interpreter(file, runner->pid, past_env);
	close(file);
	return interpreter;
}

static void examine(int fd, const struct ucred *runner, bool past_env, struct program *program)
{
	int next = examine_file(fd, runner, past_env, program);

	for (int depth = 0; next >= 0; depth++) {
		int interpreter = next;

		next = -1;
		if (depth < MAX_INTERPRETERS)
			next = examine_file(interpreter, runner, past_env, program);
		close(interpreter);
	}
}

void program_examine(int fd, const struct ucred *runner, struct program *program)
{
	examine(fd, runner, false, program);
}

void program_examine_command(char *const argv[], struct program *first, struct program *final)
{
	const struct ucred tool = { getpid(), getuid(), getgid() };
	g_autofree char *path = g_find_program_in_path(argv[0]);
	int fd = path ? open(path, O_PATH | O_CLOEXEC) : -1;

	examine(fd, &tool, false, first);
	examine(fd, &tool, true, final);
	if (final->java)
		final->saves_classes = java_saving_option(argv, final->java_version);
	if (fd >= 0)
		close(fd);
}

void program_examine_process(pid_t pid, struct program *program)
{
	int fd = proc_open(proc_live_thread(pid), "exe", O_PATH);

	program_examine(fd, &(struct ucred){ .pid = pid }, program);
	program->privileged = false; /* that is settled by now */
	if (fd >= 0)
		close(fd);
}

const char *program_obstacle(const struct program *program)
{
	if (program->privileged)
		return "is setuid or setgid, or has file capabilities";
	if (program->unreadable)
		return "may be run but not read";
	if (program->foreign)
		return "is a 32-bit program, or one for another machine";
	if (program->go)
		return "is a Go program";
	if (program->is_static)
		return "is statically linked";
	if (program->other_libc)
		return "uses musl or another libc than glibc";
	return NULL;
}

const char *program_cure(const struct program *program)
{
	if (program->privileged || program->unreadable)
		return "profile it as its owner, or profile a plain copy";
	if (program->foreign)
		return "percall needs a 64-bit build for this machine";
	if (program->is_static && !program->go)
		return "--mode sample works, and so does linking it with libpercall.a and "
		       "-finstrument-functions";
	return "--mode sample works";
}

bool program_can_be_sampled(const struct program *program)
{
	return !program->privileged && !program->unreadable && !program->foreign;
}
