// SPDX-License-Identifier: MIT
#include "lib/record/idle.h"
#include "lib/counter/space.h"
#include "lib/link/link.h"
#include "lib/record/forward.h"
#include "lib/record/process.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Out of the program's way, and below what select() can take, so the table stays small. */
#define IDLE_DESCRIPTOR 1000

#define LIBRARY "libpercall.so"

const uint32_t percall_never;

/* With @linked, the program itself asked for the library. Otherwise a tool has put it there. */
static struct {
	struct segment_header *header;
	int fd;
	ino_t inode;
	bool linked;
} idle;

struct segment_header *percall_idle_header(void)
{
	return idle.header;
}

static int place_descriptor(int fd)
{
	uint64_t files = percall_space_limit(RLIMIT_NOFILE);

	return fcntl(fd, F_DUPFD_CLOEXEC, files > IDLE_DESCRIPTOR ? IDLE_DESCRIPTOR : files - 1);
}

/* The program may have closed it, and be using the number. */
static bool has_descriptor(void)
{
	struct stat status;

	return idle.header && !fstat(idle.fd, &status) && status.st_ino == idle.inode &&
	       !status.st_nlink;
}

/* A new header takes the old one's place, since a macro may be about to test the word in it. */
static void make_segment(void)
{
	struct segment_header *header;
	struct stat status;
	int fd;

	percall_recording = &percall_never;
	if (has_descriptor())
		close(idle.fd);
	/* Growing a file past the limit would raise SIGXFSZ. The viewer grows it the rest. */
	if (percall_space_limit(RLIMIT_FSIZE) < SEGMENT_HEADER_BYTES)
		return;
	fd = memfd_create(SEGMENT_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return;
	idle.fd = place_descriptor(fd);
	close(fd);
	if (idle.fd < 0)
		return;
	if (fchmod(idle.fd, 0600) || ftruncate(idle.fd, SEGMENT_HEADER_BYTES) ||
	    fcntl(idle.fd, F_ADD_SEALS, F_SEAL_SHRINK) || fstat(idle.fd, &status))
		goto err_close;
	header = mmap(idle.header, SEGMENT_HEADER_BYTES, PROT_READ | PROT_WRITE,
		      MAP_SHARED | (idle.header ? MAP_FIXED : 0), idle.fd, 0);
	if (header == MAP_FAILED)
		goto err_close;

	munlock(header, SEGMENT_HEADER_BYTES);
	madvise(header, SEGMENT_HEADER_BYTES, MADV_DONTDUMP);
	header->owner = getpid();
	header->version = SEGMENT_VERSION;
	header->magic = SEGMENT_MAGIC;
	idle.header = header;
	idle.inode = status.st_ino;
	percall_recording = &header->epoch;
	return;

err_close:
	close(idle.fd);
}

static int needs_library(struct dl_phdr_info *module, size_t, void *)
{
	const ElfW(Dyn) *entries = NULL, *entry;
	uintptr_t names = 0;

	for (size_t i = 0; i < module->dlpi_phnum; i++)
		if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
			entries = (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
	for (entry = entries; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_STRTAB)
			names = entry->d_un.d_ptr;
	/* The loader makes the address absolute, unless the table is read-only. */
	if (names < module->dlpi_addr)
		names += module->dlpi_addr;
	for (entry = entries; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED &&
		    !strncmp((const char *)(names + entry->d_un.d_val), LIBRARY, strlen(LIBRARY)))
			return true;
	return false;
}

void percall_idle_start(void)
{
	idle.linked = !percall_is_shared || dl_iterate_phdr(needs_library, NULL);
	make_segment();
}

/*
 * A program that never asked for the library may since have forbidden any system call. So unless a
 * tool is recording, its child makes none, and gets a segment from percall_record_prepare().
 */
void percall_idle_forked(void)
{
	if (idle.header && (idle.linked || *percall_recording & 1))
		make_segment();
	else
		percall_recording = &percall_never;
}

void percall_record_prepare(void)
{
	struct record_process *process = percall_process;
	int saved_errno = errno;

	if (percall_link_present() || percall_process_confined || (process && process->header))
		return;
	if (!has_descriptor() || idle.header->owner != getpid())
		make_segment();
	if (process)
		process->refused = false;
	errno = saved_errno;
}

void percall_idle_end(void)
{
	if (!idle.header)
		return;
	percall_recording = &percall_never;
	if (has_descriptor())
		close(idle.fd);
	/* At exit, other threads may still be about to test the word. */
	if (mmap(idle.header, SEGMENT_HEADER_BYTES, PROT_READ,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
		idle.header = NULL;
}
