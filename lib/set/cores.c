// SPDX-License-Identifier: MIT
/* The types of core that this machine has, from sysfs. */
#include "lib/counter/sys.h"
#include "lib/set/machine.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int read_attribute(const char *pmu, const char *attribute, char *text, size_t size)
{
	char path[sizeof(PERCALL_PMU_FOLDER) + NAME_MAX + 16];

	snprintf(path, sizeof(path), PERCALL_PMU_FOLDER "/%s/%s", pmu, attribute);
	return percall_read_text(path, text, size);
}

/* Of all PMUs, only those of cores have a file called "cpus". */
static bool describe(const char *pmu, struct percall_core_type *core)
{
	char text[1024];

	if (strlen(pmu) >= sizeof(core->name) || read_attribute(pmu, "cpus", text, sizeof(text)) ||
	    !percall_parse_cpus(text, &core->cpus) ||
	    read_attribute(pmu, "type", text, sizeof(text)))
		return false;
	memcpy(core->name, pmu, strlen(pmu) + 1);
	core->type = strtoul(text, NULL, 10);
	return true;
}

static int by_type(const void *a, const void *b)
{
	const struct percall_core_type *first = a, *second = b;

	return (first->type > second->type) - (first->type < second->type);
}

unsigned int percall_find_core_types(struct percall_core_type types[static PERCALL_MAX_CORE_TYPES])
{
	int fd = percall_syscall(SYS_openat, AT_FDCWD, PERCALL_PMU_FOLDER,
				 O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	unsigned int count = 0;
	struct dirent *entry;
	DIR *folder;

	if (fd < 0)
		return 0;
	folder = fdopendir(fd);
	if (!folder) {
		percall_syscall(SYS_close, fd);
		return 0;
	}
	while (count < PERCALL_MAX_CORE_TYPES && (entry = readdir(folder)))
		count += describe(entry->d_name, &types[count]);
	closedir(folder);
	qsort(types, count, sizeof(*types), by_type);
	return count;
}
