// SPDX-License-Identifier: MIT
#include "tools/patch/requests.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tools/patch/watch.h"

/* The process chose the descriptor. To read anything but a file of /proc could block. */
static char *read_maps(const struct request *request)
{
	struct statfs system;
	char chunk[4096];
	GString *text;
	ssize_t size;

	if (request->nr_fds != 1 || fstatfs(request->fds[0], &system) ||
	    system.f_type != PROC_SUPER_MAGIC)
		return NULL;
	text = g_string_new(NULL);
	while ((size = read(request->fds[0], chunk, sizeof(chunk))) > 0)
		g_string_append_len(text, chunk, size);
	return g_string_free(text, false);
}

static void add_pages(GByteArray *answer, uint64_t start, uint64_t size)
{
	struct patch_range range = { start / PATCH_PAGE * PATCH_PAGE,
				     (start + size + PATCH_PAGE - 1) / PATCH_PAGE * PATCH_PAGE };

	if (answer->len + sizeof(range) <= sizeof((union patch_answer){}.ranges))
		g_byte_array_append(answer, (const uint8_t *)&range, sizeof(range));
}

static void list_code(const struct placement *placement, GByteArray *answer)
{
	const struct plan *plan = placement->choice->plan;
	GElf_Phdr segment;

	add_pages(answer, placement->area + PATCH_CODE_START,
		  plan->area->len - PATCH_CODE_START + plan->rows->len * sizeof(struct patch_row));
	for (int i = 0; gelf_getphdr(binary_elf(plan->binary), i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags == (PF_R | PF_X))
			add_pages(answer, placement->bias + segment.p_vaddr, segment.p_memsz);
}

static enum patch_task next_task(struct target *target, const struct patch_request *asked,
				 struct request *request)
{
	struct patch_order orders[PATCH_BATCH];
	const struct placement *blocked;
	size_t count;

	if (asked->done == PATCH_MAP_AREAS) {
		count = target_orders(target, orders, PATCH_BATCH);
		for (size_t i = 0; i < count; i++)
			target_place(target, asked->areas[i]);
	} else if (asked->done != PATCH_UNPROTECT) {
		g_autofree char *shown = target->modules.hidden ? read_maps(request) : NULL;

		target_find_modules(target, shown);
		if (target->modules.hidden && asked->done != PATCH_SHOW_MAPS)
			return PATCH_SHOW_MAPS;
	}
	blocked = target_install(target, asked->done == PATCH_UNPROTECT);
	if (blocked) {
		list_code(blocked, request->answer);
		return PATCH_UNPROTECT;
	}
	count = target_orders(target, orders, PATCH_BATCH);
	g_byte_array_append(request->answer, (const uint8_t *)orders, count * sizeof(*orders));
	return count ? PATCH_MAP_AREAS : PATCH_DONE;
}

static int patch_modules(struct target *target, struct request *request)
{
	struct patch_request asked;
	enum patch_task task;

	if (request->size != sizeof(asked))
		return -EINVAL;
	memcpy(&asked, request->data, sizeof(asked));
	target->asker = asked.thread;
	task = next_task(target, &asked, request);
	if (task == PATCH_DONE) {
		target->asker = 0;
		target_warn_if_blind(target);
	}
	return task;
}

int requests_answer(struct target *target, struct request *request)
{
	struct patch_range range;

	if (request->kind == PATCH_MODULES)
		return patch_modules(target, request);
	if (request->size != sizeof(range))
		return -EINVAL;
	memcpy(&range, request->data, sizeof(range));
	if (!target->scanned)
		target_scan(target);
	if (request->kind == PATCH_WILL_WRITE)
		return watch_will_write(target, range);
	watch_remapped(target, range);
	return 0;
}
