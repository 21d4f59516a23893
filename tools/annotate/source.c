// SPDX-License-Identifier: MIT
#include "tools/annotate/source.h"
#include "tools/view/name.h"

#include <sys/stat.h>

#define TAB_WIDTH 8
#define SOURCE_SIZE_MAX (256 << 20)

struct sources {
	GHashTable *by_name;
	const char *folder;
};

static void source_free(void *data)
{
	struct source *source = data;

	if (source->lines)
		g_free(*source->lines);
	g_free(source->lines);
	g_free(source->path);
	g_free(source);
}

struct sources *sources_new(const char *folder)
{
	struct sources *sources = g_new(struct sources, 1);

	sources->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_free);
	sources->folder = folder;
	return sources;
}

void sources_free(struct sources *sources)
{
	g_hash_table_unref(sources->by_name);
	g_free(sources);
}

static bool source_read(struct source *source, const char *path)
{
	struct stat status;
	GPtrArray *lines;
	char *text;
	gsize size;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > SOURCE_SIZE_MAX ||
	    !g_file_get_contents(path, &text, &size, NULL))
		return false;
	lines = g_ptr_array_new();
	g_ptr_array_add(lines, text);
	/* As for the compiler, a line ends in LF, CR LF or CR. */
	for (char *at = text; at < text + size; at++) {
		if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
			*at = '\0';
			g_ptr_array_add(lines, at + 1);
		}
	}
	source->path = g_strdup(path);
	source->modified_ns = status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec;
	source->nr_lines = lines->len;
	source->lines = (char **)g_ptr_array_free(lines, false);
	return true;
}

const struct source *sources_get(struct sources *sources, const char *file)
{
	struct source *source = g_hash_table_lookup(sources->by_name, file);

	if (source)
		return source;
	source = g_new0(struct source, 1);
	g_hash_table_insert(sources->by_name, g_strdup(file), source);
	for (const char *end = file; sources->folder && *end; end = strchrnul(end + 1, '/')) {
		g_autofree char *path = g_build_filename(sources->folder, end, NULL);

		if (source_read(source, path))
			return source;
	}
	source_read(source, file);
	return source;
}

char *source_line(const struct source *source, unsigned int number)
{
	g_autoptr(GString) line = g_string_new(NULL);

	if (!number || number > source->nr_lines)
		return NULL;
	for (const char *at = source->lines[number - 1]; *at; at++) {
		if (*at == '\t')
			g_string_append_printf(line, "%*s",
					       (int)(TAB_WIDTH - line->len % TAB_WIDTH), "");
		else
			g_string_append_c(line, *at);
	}
	return name_fit(g_strchomp(line->str), 0);
}
