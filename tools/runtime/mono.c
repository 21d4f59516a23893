// SPDX-License-Identifier: MIT
#include "tools/runtime/mono.h"

#include "lib/mono/code_log.h"
#include "tools/runtime/emulate.h"
#include "tools/runtime/methods.h"
#include "tools/symbols/symbols.h"

#define PROLOGUE_STEPS 12
#define LEAF_STEPS 8
#define STUB_STEPS 96
#define STUB_MODULE "[mono stubs]"

/* What the prologue of a piece of code makes. */
struct shape {
	bool known;
	bool has_link;	  /* it pushes the frame pointer and sets up its own */
	uint32_t bytes;	  /* if not, from the stack pointer up to the return address */
	int32_t saved_fp; /* and from the stack pointer to the caller's frame pointer, or -1 */
};

struct code {
	uint64_t start, end;
	const struct runtime_method *method;
	bool is_stub;
	struct shape shape;
};

struct image {
	struct remote remote;
	uint64_t start, end;
};

struct mono {
	struct remote remote;
	GHashTable *method_table;
	uint64_t log, read; /* the log's address, and how many bytes of it are taken in */
	GTree *code;	    /* of struct code, by start, with no overlaps */
	GTree *chunks; /* the same for the memory that holds it, which also has unannounced stubs */
	GArray *images;
};

static int compare_addresses(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return (a > b) - (a < b);
}

/* The last code that starts at or before @address. */
static struct code *code_before(GTree *tree, uint64_t address)
{
	GTreeNode *node = g_tree_upper_bound(tree, GSIZE_TO_POINTER(address));

	node = node ? g_tree_node_previous(node) : g_tree_node_last(tree);
	return node ? g_tree_node_value(node) : NULL;
}

static struct code *add_code(struct mono *mono, GTree *tree, uint64_t start, uint64_t size,
			     struct runtime_method *method, bool is_stub)
{
	struct code *code;

	while ((code = code_before(tree, start + size - 1)) && code->end > start)
		g_tree_remove(tree, GSIZE_TO_POINTER(code->start));
	if (is_stub)
		*method = (struct runtime_method){ .name = method->name, .module = STUB_MODULE };
	code = g_new(struct code, 1);
	*code = (struct code){ .start = start,
			       .end = start + size,
			       .method = method_intern(mono->method_table, method),
			       .is_stub = is_stub };
	g_tree_insert(tree, GSIZE_TO_POINTER(start), code);
	return code;
}

static void add_record(struct mono *mono, const struct code_record *record, const char *text)
{
	const char *end = text + record->text_bytes, *parts[3];
	struct runtime_method method;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		parts[i] = text;
		text = memchr(text, 0, end - text);
		if (!text)
			return;
		text++;
	}
	if (record->start + record->size <= record->start)
		return;
	method = (struct runtime_method){ .name = parts[0],
					  .signature = parts[1],
					  .module = parts[2] };
	if (*method.name) {
		add_code(mono, mono->code, record->start, record->size, &method,
			 !*method.signature);
		return;
	}
	method.name = "trampoline";
	add_code(mono, mono->chunks, record->start, record->size, &method, true)->shape =
		(struct shape){ .known = true, .has_link = true };
}

static void read_log(struct mono *mono)
{
	uint64_t written = remote_word(&mono->remote, mono->log), size = written - mono->read;
	uint64_t ring = mono->log + offsetof(struct code_log, ring);
	uint64_t from = mono->read % CODE_LOG_BYTES, first = MIN(size, CODE_LOG_BYTES - from);
	g_autofree char *bytes = NULL;
	struct code_record record;

	if (written <= mono->read)
		return;
	mono->read = written;
	if (size > CODE_LOG_BYTES)
		return;
	bytes = g_malloc(size);
	if (!remote_read(&mono->remote, ring + from, bytes, first) ||
	    !remote_read(&mono->remote, ring, bytes + first, size - first))
		return;
	for (uint64_t at = 0; size - at >= sizeof(record); at += record.text_bytes) {
		memcpy(&record, bytes + at, sizeof(record));
		at += sizeof(record);
		if (record.text_bytes > size - at)
			break;
		add_record(mono, &record, bytes + at);
	}
}

/* For code that Mono does not announce: its linkage table, and some static constructors. */
static struct code *add_precompiled(struct mono *mono, const struct remote *image, uint64_t pc)
{
	const struct symbol *symbol = binary_symbol_at(image->binary, pc - image->bias);
	const char *file = binary_name(image->binary);
	g_autofree char *module = g_strndup(file, (strrchr(file, '.') ?: file) - file);
	struct runtime_method method = { .module = module };
	bool is_stub;

	if (!symbol || !symbol->size || !symbol->linkage)
		return NULL;
	is_stub = g_str_has_prefix(symbol->linkage, "plt");
	method.name = is_stub ? "plt" : symbol->linkage;
	return add_code(mono, mono->code, symbol->address + image->bias, symbol->size, &method,
			is_stub);
}

static struct code *find_code(struct mono *mono, uint64_t pc)
{
	struct code *code = code_before(mono->code, pc);

	if (!code || pc >= code->end)
		code = code_before(mono->chunks, pc);
	if (code && pc < code->end)
		return code;
	for (guint i = 0; i < mono->images->len; i++) {
		const struct image *image = &g_array_index(mono->images, struct image, i);

		if (pc >= image->start && pc < image->end)
			return add_precompiled(mono, &image->remote, pc);
	}
	return NULL;
}

/* Runs the prologue on a made-up stack. */
static struct shape find_shape(const struct mono *mono, const struct code *code)
{
	const struct runtime_frame entry = { .pc = code->start,
					     .sp = 1ull << 40,
					     .fp = 1ull << 50 };
	const struct runtime_stack nothing = { 0 };
	struct shape shape = { .saved_fp = -1 };
	struct machine machine;
	uint64_t sp;

	machine_init(&machine, &entry, &nothing);
	machine.stop_at_release = true;
	shape.known = machine_run(&machine, &mono->remote, code->start, code->end,
				  PROLOGUE_STEPS) != EMULATION_FAILED;
	sp = machine.registers[X86_SP];
	shape.bytes = entry.sp - sp;
	shape.has_link = entry.sp - machine.registers[X86_BP] <= 8;
	for (unsigned int i = machine.nr_stores; i--;)
		if (machine.stores[i].value == entry.fp && machine.stores[i].address < entry.sp)
			shape.saved_fp = machine.stores[i].address - sp;
	return shape;
}

/* For a machine that stands where the frame of @code is built. */
static bool built_caller(const struct mono *mono, struct code *code, const struct machine *machine,
			 struct runtime_frame *caller)
{
	uint64_t sp = machine->registers[X86_SP], fp = machine->registers[X86_BP];

	if (!code->shape.known)
		code->shape = find_shape(mono, code);
	if (!code->shape.known)
		return false;
	*caller = machine_frame(machine);
	if (code->shape.has_link) {
		caller->sp = fp + 16;
		if (fp < sp || !machine_load(machine, fp, &caller->fp))
			return false;
	} else {
		caller->sp = sp + code->shape.bytes + 8;
		if (code->shape.saved_fp >= 0 &&
		    !machine_load(machine, sp + code->shape.saved_fp, &caller->fp))
			return false;
	}
	return machine_load(machine, caller->sp - 8, &caller->pc);
}

static bool find_caller(const struct mono *mono, struct code *code,
			const struct runtime_frame *frame, const struct runtime_stack *stack,
			struct runtime_frame *caller)
{
	struct machine machine;
	enum emulation_end end;

	machine_init(&machine, frame, stack);
	if (!frame->interrupted)
		return built_caller(mono, code, &machine, caller);

	end = machine_run(&machine, &mono->remote, code->start, code->end,
			  code->is_stub ? STUB_STEPS : LEAF_STEPS);
	*caller = machine_frame(&machine);
	if (end == EMULATION_RETURNED && follows_call(&mono->remote, caller->pc) &&
	    (caller->pc < code->start || caller->pc >= code->end || !code->shape.has_link))
		return true;
	/* A tail call has let go of its frame. A jump through a switch's table has not. */
	if ((end == EMULATION_LEFT || end == EMULATION_JUMPED || end == EMULATION_RETURNED) &&
	    (code->is_stub || end == EMULATION_LEFT || machine.registers[X86_SP] != frame->sp) &&
	    machine_caller_on_top(&machine, caller) && follows_call(&mono->remote, caller->pc))
		return true;
	if (end == EMULATION_RETURNED || end == EMULATION_FAILED)
		machine_init(&machine, frame, stack);
	if (built_caller(mono, code, &machine, caller) && follows_call(&mono->remote, caller->pc))
		return true;
	return caller_at(stack, frame->sp, frame->fp, caller) &&
	       follows_call(&mono->remote, caller->pc);
}

enum runtime_step mono_step(struct mono *mono, struct runtime_frame *frame,
			    const struct runtime_stack *stack, struct runtime_methods *methods)
{
	struct runtime_frame caller;
	struct code *code;

	if (frame->interrupted)
		read_log(mono);
	code = find_code(mono, frame->pc - !frame->interrupted);
	if (!code)
		return RUNTIME_NOT_MINE;

	/* A stub is shown for its own time, but not between a caller and its callee. */
	methods->count = 0;
	if (!code->is_stub || frame->interrupted)
		methods_add(methods, code->method);
	if (!find_caller(mono, code, frame, stack, &caller) || caller.sp <= frame->sp)
		return RUNTIME_LOST;
	*frame = caller;
	return RUNTIME_STEPPED;
}

void mono_add_image(struct mono *mono, const struct remote *image, uint64_t start, uint64_t end)
{
	struct image added = { .remote = *image, .start = start, .end = end };

	g_array_prepend_val(mono->images, added);
}

struct mono *mono_new(const struct remote *agent, uint64_t log, GHashTable *method_table)
{
	struct mono *mono = g_new0(struct mono, 1);

	mono->remote = *agent;
	mono->method_table = method_table;
	mono->log = log;
	mono->code = g_tree_new_full(compare_addresses, NULL, NULL, g_free);
	mono->chunks = g_tree_new_full(compare_addresses, NULL, NULL, g_free);
	mono->images = g_array_new(FALSE, FALSE, sizeof(struct image));
	return mono;
}

void mono_free(struct mono *mono)
{
	g_tree_unref(mono->code);
	g_tree_unref(mono->chunks);
	g_array_unref(mono->images);
	g_free(mono);
}
