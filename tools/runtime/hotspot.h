/* SPDX-License-Identifier: MIT */
/*
 * HotSpot's frames. The VM describes its own structures in the VMStructs tables, which it exports
 * for debuggers: hotspot_layout.c reads those, hotspot_method.c and hotspot_code.c read methods and
 * generated code by them, and hotspot_walk.c steps through frames.
 */
#ifndef TOOLS_RUNTIME_HOTSPOT_H
#define TOOLS_RUNTIME_HOTSPOT_H

#include "tools/runtime/keeper.h"
#include "tools/runtime/remote.h"

/* No offset into a ConstMethod or a Symbol is larger, nor the size of one. */
#define HOTSPOT_SMALL_BYTES 128

/* Offsets of fields, addresses of statics and sizes of types; -1 where this version lacks one. */
struct hotspot_layout {
	int64_t version, call_stub_return, interpreter_queue, heaps, only_heap;
	int64_t flags, nr_flags, flag_size, flag_name, flag_address;
	int64_t array_length, array_data, space_low, space_high;
	int64_t heap_memory, heap_segment_map, heap_segment_shift, block_size, block_used;
	int64_t queue_buffer, queue_end, codelet_size, codelet_description;
	int64_t blob_name, blob_size, blob_frame_size, blob_code_begin, blob_code_offset;
	int64_t blob_data_offset, blob_mutable_data, blob_relocation_size;
	int64_t nmethod_method, nmethod_id, nmethod_immutable_data, nmethod_immutable_size;
	int64_t nmethod_pcs_offset, nmethod_dependencies_offset, nmethod_metadata_offset;
	int64_t nmethod_scopes_begin, nmethod_scopes_offset, nmethod_original_pc_offset;
	int64_t nmethod_stubs_offset, nmethod_deopt_begin, nmethod_deopt_offset;
	int64_t nmethod_deopt_mh_begin, nmethod_deopt_mh_offset;
	int64_t method_const, const_size, const_pool, const_flags, const_code_size;
	int64_t const_name, const_signature, pool_size, pool_holder, pool_source_file;
	int64_t class_name, symbol_length, symbol_body;
	int64_t thread_list, list_length, list_threads, thread_object, thread_os, thread_id;
	int64_t narrow_base, narrow_shift;
};

/* How references are written, and the offsets that lead from a java.lang.Thread to its name. */
struct name_layout {
	bool known, compressed, coloured;
	uint64_t base;
	unsigned int shift;
	unsigned int name, value, length, text;
};

struct code_heap {
	uint64_t low, high, segment_map;
	unsigned int segment_shift;
};

#define HOTSPOT_MAX_HEAPS 4

enum blob_kind {
	BLOB_STUB,
	BLOB_INTERPRETER,
	BLOB_NMETHOD
};

/* HotSpot's PcDesc: the code up to @pc_offset belongs to the scope at @scope_offset. */
struct pc_description {
	int32_t pc_offset, scope_offset, objects_offset, flags;
};

/* One block of generated code. The members from @id on are an nmethod's: a compiled method's. */
struct blob {
	uint64_t start, end, code;
	enum blob_kind kind;
	uint32_t frame_bytes;		     /* with the return address; 0 if it is not fixed */
	const struct runtime_method *method; /* or the stub's name */
	int64_t checked_ns;

	uint32_t id;
	uint64_t stubs, deopt_handler, deopt_mh_handler;
	int32_t original_pc_offset;
	uint64_t pcs_address, scopes, metadata;
	struct pc_description *pcs; /* read on demand */
	size_t nr_pcs;
};

/* One of the interpreter's pieces of code that builds a frame. */
struct method_entry {
	uint64_t start, end;
	uint64_t link_pushed, method_pushed; /* just past the instructions that do it */
};

struct routine {
	uint64_t start, end;
	const struct runtime_method *name;
};

struct hotspot {
	struct remote remote;
	GHashTable *method_table;
	int64_t now_ns; /* coarse, and taken at each step */

	struct hotspot_layout at;
	bool ready;
	int64_t tried_ns;
	char *refusal;
	unsigned int version;
	uint64_t call_stub_return;
	struct code_heap heaps[HOTSPOT_MAX_HEAPS];
	unsigned int nr_heaps;
	bool sampled;
	struct keeper keeper;
	struct name_layout names;

	GHashTable *methods;  /* by the address of the VM's Method */
	GHashTable *blobs;    /* by start */
	GHashTable *segments; /* a code address over 64 -> the blob last seen there */
	GHashTable *scopes;   /* a compile id and a scope's offset -> struct scope */
	uint64_t routine_list, newest_routine; /* the VM's list, and its head when last read */
	GArray *routines;
	GArray *entries; /* of struct method_entry; read on demand */
};

struct hotspot *hotspot_new(const struct remote *libjvm, GHashTable *method_table);
void hotspot_free(struct hotspot *vm);
enum runtime_step hotspot_step(struct hotspot *vm, struct runtime_frame *frame,
			       const struct runtime_stack *stack, struct runtime_methods *methods);

/* Sets ready once the VM has started, or refusal if it is of an unknown kind. */
void hotspot_read_layout(struct hotspot *vm);

/* Where the value of the option -XX:@name is, or 0. */
uint64_t hotspot_flag(const struct hotspot *vm, const char *name);

/* Has the compilers note, until @vm is freed, which inlined method each instruction is from. */
void hotspot_start_sampling(struct hotspot *vm);

void hotspot_threads(struct hotspot *vm, thread_visitor *visit, void *data);

/* The method whose Method is at @address, or NULL if that is none. */
const struct runtime_method *hotspot_method(struct hotspot *vm, uint64_t address);

/* The next number of one of HotSpot's compressed streams. */
uint32_t hotspot_unpack(const struct hotspot *vm, const uint8_t **stream);

/* Room for the longest number of a compressed stream. */
#define HOTSPOT_PACKED_BYTES 5

const struct code_heap *hotspot_heap(const struct hotspot *vm, uint64_t pc);

/* The blob that holds @pc, or NULL. It lives as long as @vm, but may come to describe another. */
struct blob *hotspot_blob(struct hotspot *vm, uint64_t pc);

/* Adds the methods that nmethod @blob is in at the instruction that holds @pc. */
void hotspot_scopes(struct hotspot *vm, struct blob *blob, uint64_t pc,
		    struct runtime_methods *methods);

/* The name of the hand-written routine at @pc, such as an array copy, or NULL. */
const struct runtime_method *hotspot_routine(struct hotspot *vm, uint64_t pc);

void hotspot_blob_free(void *blob);

/* The interpreter's method entry that holds @pc, or NULL. */
const struct method_entry *hotspot_entry(struct hotspot *vm, uint64_t pc);

#endif
