// SPDX-License-Identifier: MIT
/* Finding the same function in two builds, where its address, suffix and module may all differ. */
#include "tools/diff/diff.h"

/* Each pass tries a looser key on the functions that are still alone. */
enum pass {
	WITH_FILE,
	WITH_MODULE,
	STEM_WITH_MODULE,
	STEM_ALONE,
	NO_SIGNATURE,
	PASSES
};

/* What compilers append to a function that they have specialised or made unique. */
#define SUFFIXES                                                                                     \
	" \\[clone \\.(?!part)[^]]*\\]|\\.(isra|constprop|lto_priv|llvm|__uniq|specialized)\\.\\d+|" \
	"(?<=\\.part)\\.\\d+|::h[0-9a-f]{16}$|\\[[0-9a-f]{8,16}\\]|/0x[0-9a-f]+"

struct group {
	GArray *functions[SIDES];
};

static void free_group(void *data)
{
	struct group *group = data;

	g_array_unref(group->functions[OLD]);
	g_array_unref(group->functions[NEW]);
	g_free(group);
}

static char *key_of(const struct profile *profile, uint32_t index, enum pass pass,
		    const GRegex *suffixes)
{
	const struct profile_function *function = &profile->functions[index];
	g_autofree char *stem = NULL;

	if (pass >= STEM_WITH_MODULE)
		stem = g_regex_replace_literal(suffixes, function->name, -1, 0, "", 0, NULL);
	return g_strjoin("\n", stem ?: function->name,
			 pass == NO_SIGNATURE ? "" : function->signature,
			 pass >= STEM_ALONE ? "" : profile->modules[function->module].name,
			 pass == WITH_FILE ? basename(function->file) : "", NULL);
}

static struct group *group_for(GHashTable *groups, char *key)
{
	struct group *group = g_hash_table_lookup(groups, key);

	if (group) {
		g_free(key);
		return group;
	}
	group = g_new(struct group, 1);
	group->functions[OLD] = g_array_new(false, false, sizeof(uint32_t));
	group->functions[NEW] = g_array_new(false, false, sizeof(uint32_t));
	g_hash_table_insert(groups, key, group);
	return group;
}

static int by_address(const void *left, const void *right, void *functions)
{
	const struct profile_function *a =
		(struct profile_function *)functions + *(const uint32_t *)left;
	const struct profile_function *b =
		(struct profile_function *)functions + *(const uint32_t *)right;

	return (a->address > b->address) - (a->address < b->address);
}

/* Namesakes pair up in the order that they were linked in, if there are as many on each side. */
static void pair_group(struct view *const views[SIDES], struct group *group,
		       uint32_t *partners[SIDES])
{
	if (group->functions[OLD]->len != group->functions[NEW]->len)
		return;
	for (int side = OLD; side < SIDES; side++)
		g_array_sort_with_data(group->functions[side], by_address,
				       views[side]->profile->functions);
	for (guint i = 0; i < group->functions[OLD]->len; i++) {
		uint32_t old = g_array_index(group->functions[OLD], uint32_t, i);
		uint32_t new = g_array_index(group->functions[NEW], uint32_t, i);

		partners[OLD][old] = new;
		partners[NEW][new] = old;
	}
}

uint32_t *diff_match(struct view *const views[SIDES])
{
	g_autoptr(GRegex) suffixes = g_regex_new(SUFFIXES, G_REGEX_RAW, 0, NULL);
	uint32_t *partners[SIDES];

	for (int side = OLD; side < SIDES; side++) {
		size_t size = (views[side]->profile->nr_functions + 1) * sizeof(uint32_t);

		partners[side] = memset(g_malloc(size), 0xff, size);
	}
	for (enum pass pass = 0; pass < PASSES; pass++) {
		g_autoptr(GHashTable) groups =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_group);
		GHashTableIter iterator;
		void *group;

		for (int side = OLD; side < SIDES; side++) {
			const struct profile *profile = views[side]->profile;

			for (uint32_t i = 0; i < profile->nr_functions; i++) {
				if (!views[side]->functions[i] || partners[side][i] != PROFILE_NONE)
					continue;
				group = group_for(groups, key_of(profile, i, pass, suffixes));
				g_array_append_val(((struct group *)group)->functions[side], i);
			}
		}
		g_hash_table_iter_init(&iterator, groups);
		while (g_hash_table_iter_next(&iterator, NULL, &group))
			pair_group(views, group, partners);
	}
	g_free(partners[NEW]);
	return partners[OLD];
}
