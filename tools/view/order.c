// SPDX-License-Identifier: MIT
#include "tools/view/order.h"

#include <math.h>

/* Lists up to this long are sorted by comparison. */
#define SHORT_LIST 256
#define FIRST_SCREENS 256

struct entry {
	uint64_t key;
	uint32_t index;
};

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* Stable, by rising key. @spare has room for as many entries. */
static void sort_entries(struct entry *entries, struct entry *spare, size_t count)
{
	struct entry *from = entries, *to = spare;
	uint64_t varying = 0;

	if (count <= SHORT_LIST) {
		qsort(entries, count, sizeof(*entries), compare_entries);
		return;
	}
	for (size_t i = 0; i < count; i++)
		varying |= entries[i].key ^ entries->key;
	for (int shift = 0; shift < 64; shift += 8) {
		struct entry *filled = to;
		uint32_t starts[257] = {};

		if (!(uint8_t)(varying >> shift))
			continue;
		for (size_t i = 0; i < count; i++)
			starts[(uint8_t)(from[i].key >> shift) + 1]++;
		for (int byte = 1; byte < 256; byte++)
			starts[byte] += starts[byte - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[(uint8_t)(from[i].key >> shift)]++] = from[i];
		to = from;
		from = filled;
	}
	if (from != entries)
		memcpy(entries, from, count * sizeof(*entries));
}

static size_t run_length(const struct entry *entries, size_t count)
{
	size_t length = 1;

	while (length < count && entries[length].key == entries->key)
		length++;
	return length;
}

static void arrange(GPtrArray *rows, const struct entry *entries, bool backwards)
{
	g_autofree void **old = g_memdup2(rows->pdata, rows->len * sizeof(*old));

	for (unsigned int i = 0; i < rows->len; i++)
		rows->pdata[backwards ? rows->len - 1 - i : i] = old[entries[i].index];
}

/* An integer that rises with @value. */
static uint64_t value_key(double value)
{
	uint64_t bits;

	value += 0.0; /* makes -0 equal 0 */
	memcpy(&bits, &value, sizeof(bits));
	return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

static int compare_names(const void *left, const void *right, void *view)
{
	const struct view_row *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(view_name(view, a), view_name(view, b)) ?: (a->id > b->id) - (a->id < b->id);
}

/* Ties go by name if they start within the first @named rows, and are no more than that. */
static void sort_values(struct view *view, const double *values, bool reverse, size_t named,
			GPtrArray *rows)
{
	g_autofree struct entry *entries = g_new0(struct entry, 2 * rows->len + 1);

	for (unsigned int i = 0; i < rows->len; i++)
		entries[i] = (struct entry){ isnan(values[i])
						     ? UINT64_MAX
						     : value_key(reverse ? values[i] : -values[i]),
					     i };
	sort_entries(entries, entries + rows->len, rows->len);
	arrange(rows, entries, false);

	for (size_t i = 0, run; i < MIN(rows->len, named); i += run) {
		run = run_length(entries + i, rows->len - i);
		if (run > 1 && run <= named)
			qsort_r(rows->pdata + i, run, sizeof(void *), compare_names, view);
	}
}

void order_by_values(struct view *view, const double *values, bool reverse, GPtrArray *rows)
{
	sort_values(view, values, reverse, FIRST_SCREENS, rows);
}

/* Takes the next eight letters of *@text. */
static uint64_t text_key(const char **text)
{
	uint64_t key = 0;

	for (size_t i = 0; i < sizeof(key); i++) {
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every row has a text */
		unsigned char letter = **text;

		key = key << 8 | (letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
		*text += !!letter;
	}
	return key;
}

/* Instances of one template may agree in thousands of letters. */
static void skip_shared_start(const char **texts, const struct entry *entries, size_t count)
{
	const char *first = texts[entries->index];
	size_t shared = strlen(first);

	for (size_t i = 1; shared && i < count; i++) {
		const char *text = texts[entries[i].index];

		if (strncmp(first, text, shared) != 0)
			for (shared = 0; first[shared] == text[shared];)
				shared++;
	}
	for (size_t i = 0; shared && i < count; i++)
		texts[entries[i].index] += shared;
}

void order_by_text(struct view *view, const struct column *column, bool reverse, GPtrArray *rows)
{
	g_autofree struct entry *entries = g_new0(struct entry, 2 * rows->len + 1);
	g_autofree const char **texts = g_new(const char *, rows->len + 1);
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(size_t[2]));
	char unused[UNIT_TEXT_SIZE];

	if (!rows->len)
		return;
	for (unsigned int i = 0; i < rows->len; i++) {
		texts[i] = column_text(view, column, rows->pdata[i], false, unused);
		entries[i].index = i;
	}

	/* Each pending stretch, a start and an end, agrees in the letters taken so far. */
	g_array_append_vals(pending, (size_t[]){ 0, rows->len }, 1);
	while (pending->len) {
		const size_t *stretch = (size_t *)pending->data + 2 * (pending->len - 1);
		size_t start = stretch[0], end = stretch[1];

		g_array_set_size(pending, pending->len - 1);
		skip_shared_start(texts, entries + start, end - start);
		for (size_t i = start; i < end; i++)
			entries[i].key = text_key(&texts[entries[i].index]);
		sort_entries(entries + start, entries + rows->len, end - start);
		for (size_t i = start, run; i < end; i += run) {
			run = run_length(entries + i, end - i);
			if (run > 1 && (uint8_t)entries[i].key)
				g_array_append_vals(pending, (size_t[]){ i, i + run }, 1);
		}
	}
	arrange(rows, entries, reverse);
}

void column_sort(struct view *view, const struct column *column, bool reverse, GPtrArray *rows)
{
	const struct column *name;
	g_autofree double *values = NULL;

	if (rows->len < 2)
		return;
	if (column->unit == UNIT_TEXT) {
		name = column_of(view, "name", PROFILE_TICKS);
		if (column != name)
			order_by_text(view, name, reverse, rows);
		order_by_text(view, column, reverse, rows);
		return;
	}
	values = g_new(double, rows->len);
	for (uint32_t i = 0; i < rows->len; i++)
		values[i] = column_value(view, column, rows->pdata[i]);
	sort_values(view, values, reverse, rows->len, rows);
}
