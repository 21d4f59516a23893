// SPDX-License-Identifier: MIT
/* pprof's format: protocol buffers in gzip. */
#include "tools/export/export.h"
#include "tools/export/pprof.pb-c.h"
#include "tools/util/message.h"
#include "tools/view/advice.h"

#include <libdeflate.h>

#define MOST_MEASURES (PROFILE_MAX_EVENTS + MEASURE_SAMPLES)
#define LONGEST_VARINT 10
#define MEMBER_SIZE (1 << 20)

struct writer {
	struct view *view;
	const struct profile *profile;
	struct measure measures[MOST_MEASURES];
	size_t nr_measures;
	GPtrArray *strings;
	GHashTable *string_indexes;
	GPtrArray *memory;
	GByteArray *plain, *packed;
	struct libdeflate_compressor *compressor;
	FILE *out;
};

/* gzip members that follow one another read as one stream. */
static void write_member(struct writer *writer)
{
	size_t size = libdeflate_gzip_compress_bound(writer->compressor, writer->plain->len);

	g_byte_array_set_size(writer->packed, size);
	size = libdeflate_gzip_compress(writer->compressor, writer->plain->data, writer->plain->len,
					writer->packed->data, size);
	fwrite(writer->packed->data, 1, size, writer->out);
	g_byte_array_set_size(writer->plain, 0);
}

static void put_message(struct writer *writer, const ProtobufCMessage *message, size_t bound)
{
	size_t start;

	if (writer->plain->len >= MEMBER_SIZE)
		write_member(writer);
	start = writer->plain->len;
	g_byte_array_set_size(writer->plain, start + bound);
	g_byte_array_set_size(writer->plain, start + protobuf_c_message_pack(
							     message, writer->plain->data + start));
}

static int64_t string(struct writer *writer, const char *text)
{
	char *safe = printable(text);
	void *index;

	if (g_hash_table_lookup_extended(writer->string_indexes, safe, NULL, &index)) {
		g_free(safe);
		return GPOINTER_TO_UINT(index);
	}
	g_hash_table_insert(writer->string_indexes, safe, GUINT_TO_POINTER(writer->strings->len));
	g_ptr_array_add(writer->strings, safe);
	return writer->strings->len - 1;
}

static void *allocate(struct writer *writer, size_t size)
{
	void *memory = g_malloc0(size + 1);

	g_ptr_array_add(writer->memory, memory);
	return memory;
}

static void *new_message(struct writer *writer, const ProtobufCMessageDescriptor *descriptor)
{
	void *message = allocate(writer, descriptor->sizeof_message);

	protobuf_c_message_init(descriptor, message);
	return message;
}

static Pprof__Kind *new_kind(struct writer *writer, struct measure measure)
{
	Pprof__Kind *kind = new_message(writer, &pprof__kind__descriptor);

	kind->name = string(writer, measure_name(writer->profile, measure));
	kind->unit = string(writer, measure_is_time(measure) ? "nanoseconds" : "count");
	return kind;
}

static void add_measure(struct writer *writer, Pprof__Head *head, struct measure measure)
{
	if (!measure_is_known(writer->profile, measure))
		return;
	writer->measures[writer->nr_measures++] = measure;
	head->kinds[head->n_kinds++] = new_kind(writer, measure);
}

static void add_measures(struct writer *writer, Pprof__Head *head, struct measure preferred)
{
	const struct profile *profile = writer->profile;
	const struct measure cpu = { .kind = MEASURE_CPU };

	head->kinds = allocate(writer, MOST_MEASURES * sizeof(*head->kinds));
	add_measure(writer, head, (struct measure){ .kind = MEASURE_CALLS });
	add_measure(writer, head, (struct measure){ .kind = MEASURE_SAMPLES });
	add_measure(writer, head, cpu);
	add_measure(writer, head, (struct measure){ .kind = MEASURE_OFF_CPU });
	if (preferred.kind == MEASURE_WALL)
		add_measure(writer, head, preferred);
	for (uint32_t event = 0; event < profile->nr_events; event++)
		add_measure(writer, head, (struct measure){ .event = event });

	head->preferred_kind = string(writer, measure_name(profile, preferred));
	head->period_kind = new_kind(writer, cpu);
	head->period = profile->mode == PROFILE_SAMPLE && profile->sample_hz
			       ? 1000000000 / profile->sample_hz
			       : 1;
}

static void add_modules(struct writer *writer, Pprof__Head *head)
{
	const struct profile *profile = writer->profile;

	head->modules = allocate(writer, profile->nr_modules * sizeof(*head->modules));
	for (uint32_t i = 0; i < profile->nr_modules; i++) {
		Pprof__Module *module = new_message(writer, &pprof__module__descriptor);

		module->id = i + 1;
		module->path = string(writer, profile->modules[i].path);
		module->build_id = string(writer, profile->modules[i].build_id);
		module->has_names = true;
		head->modules[head->n_modules++] = module;
	}
}

static void add_functions(struct writer *writer, Pprof__Head *head)
{
	g_autoptr(GPtrArray) labels = export_labels(writer->view, EXPORT_ALL_EVENTS);

	head->functions = allocate(writer, labels->len * sizeof(*head->functions));
	head->places = allocate(writer, labels->len * sizeof(*head->places));
	for (uint32_t i = 0; i < labels->len; i++) {
		const struct profile_function *ours = &writer->profile->functions[i];
		Pprof__Function *function;
		Pprof__Place *place;

		if (!labels->pdata[i])
			continue;
		function = new_message(writer, &pprof__function__descriptor);
		function->id = i + 1;
		function->name = string(writer, labels->pdata[i]);
		function->file = string(writer, ours->file);
		function->line = ours->line;
		head->functions[head->n_functions++] = function;

		place = new_message(writer, &pprof__place__descriptor);
		place->id = i + 1;
		place->module = ours->module + 1;
		place->n_lines = 1;
		place->lines = allocate(writer, sizeof(*place->lines));
		place->lines[0] = new_message(writer, &pprof__line__descriptor);
		place->lines[0]->function = i + 1;
		place->lines[0]->number = ours->line;
		head->places[head->n_places++] = place;
	}
}

static void put_head(struct writer *writer, struct measure preferred)
{
	g_autoptr(GPtrArray) notes = advice_notes(writer->profile);
	Pprof__Head head = PPROF__HEAD__INIT;

	string(writer, "");
	add_measures(writer, &head, preferred);
	add_modules(writer, &head);
	add_functions(writer, &head);
	head.start_ns = writer->profile->start_ns;
	head.duration_ns = writer->profile->duration_ns;
	head.notes = allocate(writer, notes->len * sizeof(*head.notes));
	for (uint32_t i = 0; i < notes->len; i++)
		head.notes[head.n_notes++] = string(writer, notes->pdata[i]);
	head.strings = (char **)writer->strings->pdata;
	head.n_strings = writer->strings->len;
	put_message(writer, &head.base, pprof__head__get_packed_size(&head));
}

static void put_stacks(struct writer *writer)
{
	/* Filled from its end, so that each stack lies there innermost first. */
	uint32_t *end = (uint32_t *)allocate(writer, writer->view->nr_paths * sizeof(*end)) +
			writer->view->nr_paths;
	Pprof__Stack stack = PPROF__STACK__INIT;
	Pprof__Body body = PPROF__BODY__INIT;
	uint64_t amounts[MOST_MEASURES];

	body.stack = &stack;
	stack.amounts = amounts;
	stack.n_amounts = writer->nr_measures;
	for (const struct view_row *row = writer->view->whole->child; row; row = view_next(row)) {
		uint64_t any = 0;

		stack.n_places = row->depth + 1;
		stack.places = end - stack.n_places;
		stack.places[0] = row->id + 1;
		for (size_t i = 0; i < writer->nr_measures; i++) {
			amounts[i] = measure_take(writer->profile, &writer->measures[i], row);
			any |= amounts[i];
		}
		if (any)
			put_message(writer, &body.base,
				    LONGEST_VARINT * (stack.n_places + stack.n_amounts + 3));
	}
}

void export_pprof(struct view *view, struct measure preferred, FILE *out)
{
	g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) string_indexes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GByteArray) plain = g_byte_array_new();
	g_autoptr(GByteArray) packed = g_byte_array_new();
	struct writer writer = {
		.view = view,
		.profile = view->profile,
		.strings = strings,
		.string_indexes = string_indexes,
		.memory = memory,
		.plain = plain,
		.packed = packed,
		.compressor = libdeflate_alloc_compressor(1),
		.out = out,
	};

	if (!writer.compressor)
		g_error("out of memory");
	put_head(&writer, preferred);
	put_stacks(&writer);
	write_member(&writer);
	libdeflate_free_compressor(writer.compressor);
}
