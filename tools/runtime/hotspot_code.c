// SPDX-License-Identifier: MIT
/* HotSpot's code cache: which blob holds an address, and what was inlined there. */
#include "tools/runtime/hotspot.h"

#include "tools/runtime/methods.h"

/* Code is freed only a collection or a sweep after it was last on a stack. */
#define BLOB_TRUSTED_NS 50000000
#define BLOB_HEADER_BYTES 512
#define SEGMENT_SHIFT 6 /* of the smallest segment; no two blobs share one */
#define FREE_SEGMENT 0xff
#define MAX_SEGMENT_HOPS 4096
#define MAX_CACHED (1 << 18)
#define MAX_ROUTINES 4096
#define STUB_MODULE "[java stubs]"

/* One level of inlining. */
struct scope {
	const struct runtime_method *method;
	uint32_t caller_offset; /* 0 for the outermost */
};

const struct code_heap *hotspot_heap(const struct hotspot *vm, uint64_t pc)
{
	for (unsigned int i = 0; i < vm->nr_heaps; i++)
		if (pc >= vm->heaps[i].low && pc < vm->heaps[i].high)
			return &vm->heaps[i];
	return NULL;
}

/* The heap's map has a byte for each segment, which says how far back to look for its block. */
static uint64_t find_start(const struct hotspot *vm, uint64_t pc)
{
	const struct code_heap *heap = hotspot_heap(vm, pc);
	uint64_t segment = heap ? (pc - heap->low) >> heap->segment_shift : 0;
	uint8_t back;

	for (int hops = 0; heap && hops < MAX_SEGMENT_HOPS; hops++) {
		if (!remote_read(&vm->remote, heap->segment_map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return heap->low + (segment << heap->segment_shift) + vm->at.block_size;
		segment -= back;
	}
	return 0;
}

static uint64_t field(const uint8_t *header, int64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset >= 0 && offset + size <= BLOB_HEADER_BYTES)
		memcpy(&value, header + offset, size);
	return value;
}

static int32_t int_field(const uint8_t *header, int64_t offset)
{
	return (int32_t)field(header, offset, 4);
}

/* An address that some versions keep as a pointer, and others as an offset from @base. */
static uint64_t place(const uint8_t *header, int64_t pointer, uint64_t base, int64_t offset)
{
	return pointer >= 0 ? field(header, pointer, 8) : base + int_field(header, offset);
}

static void describe_nmethod(struct hotspot *vm, struct blob *blob, const uint8_t *header)
{
	const struct hotspot_layout *at = &vm->at;
	bool split = at->nmethod_immutable_data >= 0; /* JDK 23 moved the tables out of the blob */
	uint64_t tables = split ? field(header, at->nmethod_immutable_data, 8) : blob->start;
	uint64_t pcs_end;

	blob->kind = BLOB_NMETHOD;
	blob->id = int_field(header, at->nmethod_id);
	blob->method = hotspot_method(vm, field(header, at->nmethod_method, 8));
	blob->stubs = blob->start + int_field(header, at->nmethod_stubs_offset);
	blob->deopt_handler =
		place(header, at->nmethod_deopt_begin, blob->start, at->nmethod_deopt_offset);
	blob->deopt_mh_handler =
		place(header, at->nmethod_deopt_mh_begin, blob->start, at->nmethod_deopt_mh_offset);
	blob->original_pc_offset = int_field(header, at->nmethod_original_pc_offset);
	blob->scopes = place(header, at->nmethod_scopes_begin, tables, at->nmethod_scopes_offset);
	blob->pcs_address = tables + int_field(header, at->nmethod_pcs_offset);
	pcs_end =
		split ? blob->scopes : tables + int_field(header, at->nmethod_dependencies_offset);
	blob->nr_pcs = (uint32_t)(pcs_end - blob->pcs_address) / sizeof(*blob->pcs);

	if (at->blob_mutable_data >= 0)
		blob->metadata = field(header, at->blob_mutable_data, 8) +
				 int_field(header, at->blob_relocation_size);
	else if (split)
		blob->metadata = blob->start + int_field(header, at->blob_data_offset) +
				 field(header, at->nmethod_metadata_offset, 2);
	else
		blob->metadata = blob->start + int_field(header, at->nmethod_metadata_offset);
}

/* Brings @blob up to date. If it has been freed, it goes on describing what was there. */
static void refresh(struct hotspot *vm, struct blob *blob)
{
	const struct hotspot_layout *at = &vm->at;
	uint8_t header[BLOB_HEADER_BYTES] = { 0 };
	uint64_t start = blob->start;
	const char *name;
	bool is_nmethod;

	blob->checked_ns = vm->now_ns;
	/* A short read is fine: the last stub of a heap may end sooner than an nmethod's header. */
	remote_read(&vm->remote, start, header, sizeof(header));
	if (int_field(header, at->blob_size) <= 0)
		return;
	name = remote_literal(&vm->remote, field(header, at->blob_name, 8)) ?: "stub";
	is_nmethod = g_str_has_suffix(name, "nmethod");
	if (is_nmethod && blob->method && blob->id == (uint32_t)int_field(header, at->nmethod_id))
		return;

	g_free(blob->pcs);
	*blob = (struct blob){
		.start = start,
		.end = start + int_field(header, at->blob_size),
		.code = place(header, at->blob_code_begin, start, at->blob_code_offset),
		.frame_bytes = 8u * MAX(int_field(header, at->blob_frame_size), 0),
		.checked_ns = vm->now_ns,
	};
	if (is_nmethod)
		describe_nmethod(vm, blob, header);
	else if (!strcmp(name, "Interpreter"))
		blob->kind = BLOB_INTERPRETER;
	else
		blob->method = method_intern(
			vm->method_table,
			&(struct runtime_method){ .name = name, .module = STUB_MODULE });
}

static bool holds(const struct blob *blob, uint64_t pc)
{
	return blob && pc >= blob->code && pc < blob->end;
}

/* One read, where finding and describing the blob again takes several. */
static bool is_unchanged(const struct hotspot *vm, struct blob *blob)
{
	const struct hotspot_layout *at = &vm->at;
	uint8_t block[BLOB_HEADER_BYTES];

	if (vm->now_ns - blob->checked_ns < BLOB_TRUSTED_NS)
		return true;
	if (blob->kind != BLOB_NMETHOD || !blob->method ||
	    !remote_read(&vm->remote, blob->start - at->block_size, block, sizeof(block)) ||
	    !field(block, at->block_used, 1) ||
	    field(block, at->block_size + at->nmethod_id, 4) != blob->id)
		return false;
	blob->checked_ns = vm->now_ns;
	return true;
}

struct blob *hotspot_blob(struct hotspot *vm, uint64_t pc)
{
	void *segment = GSIZE_TO_POINTER(pc >> SEGMENT_SHIFT);
	struct blob *blob = g_hash_table_lookup(vm->segments, segment);
	uint64_t start;

	if (holds(blob, pc) && is_unchanged(vm, blob))
		return blob;
	start = find_start(vm, pc);
	if (start) {
		blob = g_hash_table_lookup(vm->blobs, GSIZE_TO_POINTER(start));
		if (!blob) {
			blob = g_new0(struct blob, 1);
			blob->start = start;
			g_hash_table_insert(vm->blobs, GSIZE_TO_POINTER(start), blob);
		}
		if (blob->checked_ns != vm->now_ns || !holds(blob, pc))
			refresh(vm, blob);
		g_hash_table_insert(vm->segments, segment, blob);
	}
	return holds(blob, pc) ? blob : NULL;
}

void hotspot_blob_free(void *blob)
{
	g_free(((struct blob *)blob)->pcs);
	g_free(blob);
}

static const struct scope *scope_at(struct hotspot *vm, const struct blob *blob, uint32_t offset)
{
	/* GLib hashes the low half of a pointer, so both parts go into that. */
	void *key = GSIZE_TO_POINTER((uint64_t)blob->id << 32 | (offset ^ blob->id * 40503u));
	struct scope scope, *cached = g_hash_table_lookup(vm->scopes, key);
	uint8_t bytes[2 * HOTSPOT_PACKED_BYTES];
	const uint8_t *stream = bytes;
	uint64_t slot;

	if (cached || !remote_read(&vm->remote, blob->scopes + offset, bytes, sizeof(bytes)))
		return cached;
	scope.caller_offset = hotspot_unpack(vm, &stream);
	slot = blob->metadata + 8 * ((uint64_t)hotspot_unpack(vm, &stream) - 1);
	scope.method = hotspot_method(vm, remote_word(&vm->remote, slot));
	if (!scope.method)
		return NULL;
	if (g_hash_table_size(vm->scopes) >= MAX_CACHED)
		g_hash_table_remove_all(vm->scopes);
	cached = g_memdup2(&scope, sizeof(scope));
	g_hash_table_insert(vm->scopes, key, cached);
	return cached;
}

static uint32_t innermost_scope(struct hotspot *vm, struct blob *blob, uint64_t pc)
{
	size_t low = 0, high = blob->nr_pcs;

	if (!blob->pcs)
		blob->pcs = remote_copy(&vm->remote, blob->pcs_address, high * sizeof(*blob->pcs));
	if (!blob->pcs)
		return 0;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (blob->pcs[middle].pc_offset <= (int64_t)(pc - blob->code))
			low = middle + 1;
		else
			high = middle;
	}
	return low < blob->nr_pcs ? blob->pcs[low].scope_offset : 0;
}

void hotspot_scopes(struct hotspot *vm, struct blob *blob, uint64_t pc,
		    struct runtime_methods *methods)
{
	uint32_t offset = innermost_scope(vm, blob, pc);

	while (offset) {
		const struct scope *scope = scope_at(vm, blob, offset);

		if (!scope || methods->count == RUNTIME_MAX_METHODS)
			break;
		methods_add(methods, scope->method);
		offset = scope->caller_offset;
	}
	/* Part of a chain would show a call that never was. */
	if (offset || !methods->count) {
		methods->count = 0;
		methods_add(methods, blob->method);
	}
}

/* The VM does not describe this list, so each entry must make sense by itself. */
static void read_routines(struct hotspot *vm)
{
	uint64_t newest = remote_word(&vm->remote, vm->routine_list);
	struct {
		uint64_t next, group, name, start, end;
	} entry = { .next = newest };

	for (int i = 0; i < MAX_ROUTINES && entry.next != vm->newest_routine &&
			remote_read(&vm->remote, entry.next, &entry, sizeof(entry));
	     i++) {
		struct runtime_method name = { .name = remote_literal(&vm->remote, entry.name),
					       .module = STUB_MODULE };
		struct routine routine = { .start = entry.start, .end = entry.end };

		if (!name.name || !hotspot_heap(vm, entry.start) || !hotspot_heap(vm, entry.end))
			continue;
		routine.name = method_intern(vm->method_table, &name);
		g_array_append_val(vm->routines, routine);
	}
	vm->newest_routine = newest;
}

const struct runtime_method *hotspot_routine(struct hotspot *vm, uint64_t pc)
{
	if (vm->routine_list && vm->routines->len < MAX_ROUTINES)
		read_routines(vm);
	for (guint i = 0; i < vm->routines->len; i++) {
		const struct routine *routine = &g_array_index(vm->routines, struct routine, i);

		if (pc >= routine->start && pc < routine->end)
			return routine->name;
	}
	return NULL;
}

/* Finds where the entry codelet at @start, whose bytes are @code, builds its frame. */
static void add_entry(struct hotspot *vm, uint64_t start, const uint8_t *code, size_t size)
{
	/* push %rbp; mov %rsp,%rbp; push %r13. The next push of %rbx is the method's. */
	static const uint8_t build[] = { 0x55, 0x48, 0x8b, 0xec, 0x41, 0x55 };
	const uint8_t *link = memmem(code, size, build, sizeof(build));
	const uint8_t *method = link ? memchr(link, 0x53, code + size - link) : NULL;
	struct method_entry entry = { .start = start, .end = start + size };

	/* Entries such as Math.sqrt's never build one. */
	entry.link_pushed = method ? start + (link - code) + 1 : entry.end;
	entry.method_pushed = method ? start + (method - code) + 1 : entry.end;
	g_array_append_val(vm->entries, entry);
}

static void read_entries(struct hotspot *vm)
{
	const struct remote *remote = &vm->remote;
	uint64_t queue = remote_word(remote, vm->at.interpreter_queue);
	uint64_t buffer = remote_word(remote, queue + vm->at.queue_buffer);
	uint64_t end = remote_number(remote, queue + vm->at.queue_end, 4), size;
	g_autofree uint8_t *code = remote_copy(remote, buffer, end);

	for (uint64_t at = 0; code && at < end; at += size) {
		const char *description = remote_literal(
			remote, remote_word(remote, buffer + at + vm->at.codelet_description));

		size = remote_number(remote, buffer + at + vm->at.codelet_size, 4);
		if (!size || size > end - at)
			break;
		if (description && g_str_has_prefix(description, "method entry point"))
			add_entry(vm, buffer + at, code + at, size);
	}
}

const struct method_entry *hotspot_entry(struct hotspot *vm, uint64_t pc)
{
	if (!vm->entries->len)
		read_entries(vm);
	for (guint i = 0; i < vm->entries->len; i++) {
		const struct method_entry *entry =
			&g_array_index(vm->entries, struct method_entry, i);

		if (pc >= entry->start && pc < entry->end)
			return entry;
	}
	return NULL;
}
