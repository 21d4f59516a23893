// SPDX-License-Identifier: MIT
#include "tools/annotate/listing.h"
#include "tools/view/name.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

/* Past this many lines or instructions, only those near a sample are listed. */
#define LONG_LISTING 120
#define CONTEXT 3

/* Lines without code that are listed to join two with code. */
#define SOURCE_GAP 12

#define HOTTEST_LINES 5
#define HOT_PERCENT 5

struct line {
	struct place place;
	uint64_t samples;
};

enum tint {
	PLAIN = 0,
	STRONG = 1,
	RED = 31,
	GREEN = 32,
	BLUE = 34,
};

/* Everything but numbers goes through here, to be made harmless. */
static void G_GNUC_PRINTF(3, 4)
	say(const struct listing *listing, enum tint tint, const char *format, ...)
{
	g_autofree char *text = NULL;
	g_autofree char *safe = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = name_fit(text, 0);
	if (listing->colour && tint)
		printf("\033[%dm%s\033[m", tint, safe);
	else
		fputs(safe, stdout);
}

static void say_samples(const struct listing *listing, const struct code *code, uint64_t samples)
{
	double percent = samples ? 100.0 * samples / code->samples : 0;

	if (samples)
		say(listing, percent >= HOT_PERCENT ? RED : GREEN, "%5.1f%% %7" PRIu64 " ", percent,
		    samples);
	else
		printf("%15s", "");
}

static char *text_at(const struct listing *listing, struct place place)
{
	return source_line(sources_get(listing->sources, place.file), place.line) ?: g_strdup("");
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return g_strcmp0(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

static int compare_samples(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->samples < b->samples) - (a->samples > b->samples);
}

static const struct instruction *instruction_at(const struct code *code, int index)
{
	return &g_array_index(code->instructions, struct instruction, index);
}

/* The lines that have code, in order: the function's own, or those where the code was written. */
static GArray *sum_lines(const struct code *code, bool own)
{
	GArray *lines = g_array_new(false, false, sizeof(struct line));
	unsigned int count = 0;

	for (unsigned int i = 0; i < code->instructions->len; i++) {
		const struct instruction *instruction = instruction_at(code, i);
		struct line line = { own ? instruction->own : instruction->origin,
				     instruction->samples };

		if (line.place.file)
			g_array_append_val(lines, line);
	}
	g_array_sort(lines, compare_places);
	for (unsigned int i = 0; i < lines->len; i++) {
		struct line *all = (struct line *)lines->data;

		if (count && !compare_places(&all[count - 1], &all[i]))
			all[count - 1].samples += all[i].samples;
		else
			all[count++] = all[i];
	}
	return g_array_set_size(lines, count);
}

static void print_hottest(const struct listing *listing, const struct code *code)
{
	g_autoptr(GArray) lines = sum_lines(code, false);

	g_array_sort(lines, compare_samples);
	for (unsigned int i = 0; i < MIN(lines->len, HOTTEST_LINES); i++) {
		const struct line *line = &g_array_index(lines, struct line, i);
		g_autofree char *text = line->samples ? text_at(listing, line->place) : NULL;

		if (!text)
			return;
		if (!i) {
			putchar('\n');
			say(listing, STRONG, " share samples  hottest lines");
			putchar('\n');
		}
		say_samples(listing, code, line->samples);
		say(listing, BLUE, " %s:%u", basename(line->place.file), line->place.line);
		say(listing, PLAIN, "%s%s", *text ? "  " : "", g_strchug(text));
		putchar('\n');
	}
}

static void print_file_heading(const struct listing *listing, const struct code *code,
			       const char *file)
{
	const struct source *source = sources_get(listing->sources, file);
	struct stat binary;

	putchar('\n');
	say(listing, STRONG, " share samples   line  %s", source->path ?: file);
	if (!source->path)
		say(listing, RED, "  (not found; --source-dir says where it is)");
	else if (!stat(binary_path(code->binary), &binary) &&
		 source->modified_ns >
			 binary.st_mtim.tv_sec * 1000000000LL + binary.st_mtim.tv_nsec)
		say(listing, RED, "  (changed since the build, so lines may have moved)");
	putchar('\n');
}

static void print_source_line(const struct listing *listing, const struct code *code,
			      struct line line)
{
	g_autofree char *text = text_at(listing, line.place);

	say_samples(listing, code, line.samples);
	say(listing, BLUE, "%6u", line.place.line);
	say(listing, PLAIN, "%s%s", *text ? "  " : "", text);
	putchar('\n');
}

static bool is_near_sample(const GArray *lines, int index)
{
	const struct line *all = (const struct line *)lines->data;

	for (int i = MAX(index - CONTEXT, 0); i <= MIN(index + CONTEXT, (int)lines->len - 1); i++)
		if (all[i].samples &&
		    ABS((int)(all[i].place.line - all[index].place.line)) <= CONTEXT)
			return true;
	return false;
}

static bool cuts(const struct listing *listing, const struct code *code, unsigned int length)
{
	return !listing->whole && code->samples && length > LONG_LISTING;
}

static void print_source(const struct listing *listing, const struct code *code)
{
	g_autoptr(GArray) lines = sum_lines(code, true);
	bool cut = cuts(listing, code, lines->len);
	struct place last = {};

	for (unsigned int i = 0; i < lines->len; i++) {
		const struct line *line = &g_array_index(lines, struct line, i);
		bool found = sources_get(listing->sources, line->place.file)->path;

		if ((cut && !is_near_sample(lines, i)) || (!found && !line->samples))
			continue;
		if (g_strcmp0(last.file, line->place.file) != 0) {
			print_file_heading(listing, code, line->place.file);
			last = (struct place){ line->place.file, line->place.line - 1 };
			if (!strcmp(last.file, code->function->file) && code->function->line &&
			    last.line - code->function->line < CONTEXT)
				last.line = code->function->line - 1;
		}
		if (found && line->place.line - last.line > (cut ? CONTEXT : SOURCE_GAP))
			printf("%21s\n", "...");
		else
			while (found && ++last.line < line->place.line)
				print_source_line(listing, code, (struct line){ .place = last });
		print_source_line(listing, code, *line);
		last = line->place;
	}
	if (!lines->len)
		puts("\nThere is no line information: build with -g, or install the debug symbols.");
}

static bool has_sample_near(const struct code *code, int index)
{
	int end = MIN(index + CONTEXT + 1, (int)code->instructions->len);

	for (int i = MAX(index - CONTEXT, 0); i < end; i++)
		if (instruction_at(code, i)->samples)
			return true;
	return false;
}

static void print_origin(const struct listing *listing, const struct instruction *instruction)
{
	g_autofree char *text = text_at(listing, instruction->origin);

	printf("%16s", "");
	say(listing, BLUE, "%s:%u%s%s%s%s", basename(instruction->origin.file),
	    instruction->origin.line, instruction->inlined ? " in " : "",
	    instruction->inlined ?: "", *text ? "  " : "", g_strchug(text));
	putchar('\n');
}

static void print_assembly(const struct listing *listing, const struct code *code)
{
	bool cut = cuts(listing, code, code->instructions->len), gap = false;
	struct place last = {};

	putchar('\n');
	say(listing, STRONG, " share samples    address  instruction");
	putchar('\n');
	for (unsigned int i = 0; i < code->instructions->len; i++) {
		const struct instruction *instruction = instruction_at(code, i);

		if (cut && !has_sample_near(code, i)) {
			gap = true;
			continue;
		}
		if (gap || (i && instruction->starts_piece)) {
			printf("%25s\n", "...");
			last = (struct place){};
		}
		gap = false;
		if (instruction->origin.file && compare_places(&last, &instruction->origin))
			print_origin(listing, instruction);
		last = instruction->origin;
		say_samples(listing, code, instruction->samples);
		printf("%10" PRIx64 "%c ", instruction->address,
		       instruction->is_target ? '>' : ' ');
		say(listing, instruction->samples ? STRONG : PLAIN, "%s", instruction->text);
		putchar('\n');
	}
	if (gap)
		printf("%25s\n", "...");
	if (cut)
		puts("\nCode far from any sample is left out; --all lists it.");
}

void listing_print(const struct listing *listing, const struct code *code)
{
	g_autofree char *name = profile_full_name(code->function);

	say(listing, STRONG, "%s", name);
	say(listing, PLAIN, " in %s: %" PRIu64 " sample%s", binary_name(code->binary),
	    code->samples, code->samples == 1 ? "" : "s");
	putchar('\n');
	if (listing->source) {
		print_hottest(listing, code);
		print_source(listing, code);
	}
	if (listing->assembly)
		print_assembly(listing, code);
}
