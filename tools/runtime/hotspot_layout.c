// SPDX-License-Identifier: MIT
#include "tools/runtime/hotspot.h"

#include "lib/jvm/versions.h"

#define MAX_TABLE_ENTRIES 8192

/* One member of struct hotspot_layout, under each name that it has had. Types stand for sizes. */
struct wanted {
	size_t member;
	int64_t least, most;
	const char *names[4];
};

/* clang-format off */
#define WANT(name, least, most, ...) { offsetof(struct hotspot_layout, name), least, most, { __VA_ARGS__ } }
/* clang-format on */
#define NEED(name, ...) WANT(name, 0, INT64_MAX, __VA_ARGS__)
#define MAYBE(name, ...) WANT(name, -1, INT64_MAX, __VA_ARGS__)
#define SMALL(name, ...) WANT(name, 0, HOTSPOT_SMALL_BYTES, __VA_ARGS__)

static const struct wanted wanted[] = {
	NEED(version, "Abstract_VM_Version::_vm_major_version"),
	NEED(call_stub_return, "StubRoutines::_call_stub_return_address"),
	NEED(interpreter_queue, "AbstractInterpreter::_code"),
	MAYBE(heaps, "CodeCache::_heaps"),
	MAYBE(only_heap, "CodeCache::_heap"),
	NEED(flags, "JVMFlag::flags", "Flag::flags"),
	NEED(nr_flags, "JVMFlag::numFlags", "Flag::numFlags"),
	NEED(flag_size, "JVMFlag", "Flag"),
	NEED(flag_name, "JVMFlag::_name", "Flag::_name"),
	NEED(flag_address, "JVMFlag::_addr", "Flag::_addr"),
	NEED(array_length, "GrowableArrayBase::_len", "GenericGrowableArray::_len"),
	NEED(array_data, "GrowableArray<int>::_data"),
	NEED(space_low, "VirtualSpace::_low_boundary"),
	NEED(space_high, "VirtualSpace::_high_boundary"),
	NEED(heap_memory, "CodeHeap::_memory"),
	NEED(heap_segment_map, "CodeHeap::_segmap"),
	NEED(heap_segment_shift, "CodeHeap::_log2_segment_size"),
	NEED(block_size, "HeapBlock"),
	NEED(block_used, "HeapBlock::Header::_used"),
	NEED(queue_buffer, "StubQueue::_stub_buffer"),
	NEED(queue_end, "StubQueue::_queue_end"),
	NEED(codelet_size, "InterpreterCodelet::_size"),
	NEED(codelet_description, "InterpreterCodelet::_description"),
	NEED(blob_name, "CodeBlob::_name"),
	NEED(blob_size, "CodeBlob::_size"),
	NEED(blob_frame_size, "CodeBlob::_frame_size"),
	MAYBE(blob_code_begin, "CodeBlob::_code_begin"),
	MAYBE(blob_code_offset, "CodeBlob::_code_offset"),
	NEED(blob_data_offset, "CodeBlob::_data_offset"),
	MAYBE(blob_mutable_data, "CodeBlob::_mutable_data"),
	MAYBE(blob_relocation_size, "CodeBlob::_relocation_size"),
	NEED(nmethod_method, "nmethod::_method", "CompiledMethod::_method"),
	NEED(nmethod_stubs_offset, "nmethod::_stub_offset"),
	NEED(nmethod_id, "nmethod::_compile_id"),
	MAYBE(nmethod_immutable_data, "nmethod::_immutable_data"),
	MAYBE(nmethod_immutable_size, "nmethod::_immutable_data_size"),
	NEED(nmethod_pcs_offset, "nmethod::_scopes_pcs_offset"),
	MAYBE(nmethod_dependencies_offset, "nmethod::_dependencies_offset"),
	MAYBE(nmethod_metadata_offset, "nmethod::_metadata_offset"),
	MAYBE(nmethod_scopes_begin, "CompiledMethod::_scopes_data_begin"),
	MAYBE(nmethod_scopes_offset, "nmethod::_scopes_data_offset"),
	NEED(nmethod_original_pc_offset, "nmethod::_orig_pc_offset"),
	MAYBE(nmethod_deopt_begin, "CompiledMethod::_deopt_handler_begin"),
	MAYBE(nmethod_deopt_offset, "nmethod::_deopt_handler_offset",
	      "nmethod::_deoptimize_offset"),
	MAYBE(nmethod_deopt_mh_begin, "CompiledMethod::_deopt_mh_handler_begin"),
	MAYBE(nmethod_deopt_mh_offset, "nmethod::_deopt_mh_handler_offset",
	      "nmethod::_deoptimize_mh_offset"),
	NEED(method_const, "Method::_constMethod"),
	SMALL(const_size, "ConstMethod"),
	SMALL(const_pool, "ConstMethod::_constants"),
	SMALL(const_flags, "ConstMethod::_flags", "ConstMethod::_flags._flags"),
	SMALL(const_code_size, "ConstMethod::_code_size"),
	SMALL(const_name, "ConstMethod::_name_index"),
	SMALL(const_signature, "ConstMethod::_signature_index"),
	NEED(pool_size, "ConstantPool"),
	NEED(pool_holder, "ConstantPool::_pool_holder"),
	MAYBE(pool_source_file, "ConstantPool::_source_file_name_index"),
	NEED(class_name, "Klass::_name"),
	SMALL(symbol_length, "Symbol::_length"),
	SMALL(symbol_body, "Symbol::_body"),
	MAYBE(thread_list, "ThreadsSMRSupport::_java_thread_list"),
	MAYBE(list_length, "ThreadsList::_length"),
	MAYBE(list_threads, "ThreadsList::_threads"),
	MAYBE(thread_object, "JavaThread::_threadObj"),
	MAYBE(thread_os, "Thread::_osthread", "JavaThread::_osthread"),
	MAYBE(thread_id, "OSThread::_thread_id"),
	MAYBE(narrow_base, "CompressedOops::_base", "CompressedOops::_narrow_oop._base",
	      "Universe::_narrow_oop._base"),
	MAYBE(narrow_shift, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift",
	      "Universe::_narrow_oop._shift"),
};

static uint64_t exported(const struct hotspot *vm, const char *name)
{
	return remote_word(&vm->remote, remote_symbol(&vm->remote, name));
}

static void learn(struct hotspot *vm, const char *name, uint64_t value)
{
	for (const struct wanted *one = wanted; one < wanted + G_N_ELEMENTS(wanted); one++)
		if (g_strv_contains(one->names, name))
			G_STRUCT_MEMBER(int64_t, &vm->at, one->member) = value;
}

static void read_tables(struct hotspot *vm)
{
	struct {
		uint64_t type, field, type_of_field, is_static, offset, address;
	} field;
	struct {
		uint64_t name, parent, is_oop_and_integer, is_unsigned, size;
	} type;
	uint64_t fields = exported(vm, "gHotSpotVMStructs"),
		 types = exported(vm, "gHotSpotVMTypes");

	memset(&vm->at, -1, sizeof(vm->at));
	for (int i = 0; i < MAX_TABLE_ENTRIES &&
			remote_read(&vm->remote, fields + i * sizeof(field), &field, sizeof(field));
	     i++) {
		const char *owner = remote_literal(&vm->remote, field.type);
		const char *member = remote_literal(&vm->remote, field.field);
		g_autofree char *name = g_strconcat(owner ?: "", "::", member, NULL);

		if (!field.type)
			break;
		learn(vm, name, (uint32_t)field.is_static ? field.address : field.offset);
	}
	for (int i = 0;
	     i < MAX_TABLE_ENTRIES &&
	     remote_read(&vm->remote, types + i * sizeof(type), &type, sizeof(type)) && type.name;
	     i++)
		learn(vm, remote_literal(&vm->remote, type.name) ?: "", type.size);
}

static const char *missing_name(const struct hotspot *vm)
{
	for (const struct wanted *one = wanted; one < wanted + G_N_ELEMENTS(wanted); one++) {
		int64_t value = G_STRUCT_MEMBER(int64_t, &vm->at, one->member);

		if (value < one->least || value > one->most)
			return one->names[0];
	}
	return NULL;
}

static void add_heap(struct hotspot *vm, uint64_t heap)
{
	const struct hotspot_layout *at = &vm->at;
	const struct remote *remote = &vm->remote;

	vm->heaps[vm->nr_heaps++] = (struct code_heap){
		.low = remote_word(remote, heap + at->heap_memory + at->space_low),
		.high = remote_word(remote, heap + at->heap_memory + at->space_high),
		.segment_map = remote_word(remote, heap + at->heap_segment_map + at->space_low),
		.segment_shift = remote_number(remote, heap + at->heap_segment_shift, 4) % 32,
	};
}

static void read_heaps(struct hotspot *vm)
{
	const struct remote *remote = &vm->remote;
	uint64_t array = remote_word(remote, vm->at.heaps);
	uint64_t count = remote_number(remote, array + vm->at.array_length, 4);
	uint64_t data = remote_word(remote, array + vm->at.array_data);

	if (vm->at.only_heap >= 0)
		add_heap(vm, remote_word(remote, vm->at.only_heap));
	while (vm->nr_heaps < MIN(count, HOTSPOT_MAX_HEAPS))
		add_heap(vm, remote_word(remote, data + 8 * vm->nr_heaps));
}

uint64_t hotspot_flag(const struct hotspot *vm, const char *name)
{
	const struct remote *remote = &vm->remote;
	uint64_t count = MIN(remote_word(remote, vm->at.nr_flags), MAX_TABLE_ENTRIES);
	uint64_t flag = remote_word(remote, vm->at.flags);

	for (; count--; flag += vm->at.flag_size)
		if (!g_strcmp0(remote_literal(remote, remote_word(remote, flag + vm->at.flag_name)),
			       name))
			return remote_word(remote, flag + vm->at.flag_address);
	return 0;
}

/*
 * Without DebugNonSafepoints the compilers note which inlined method they are in only at calls and
 * safepoints, and time goes to the next one of those. The flag does not change the code itself.
 */
void hotspot_start_sampling(struct hotspot *vm)
{
	uint64_t address = hotspot_flag(vm, "DebugNonSafepoints");

	vm->sampled = true;
	if (address && !remote_number(&vm->remote, address, sizeof(bool)))
		keeper_set_flag(&vm->keeper, vm->remote.memory, address);
}

void hotspot_read_layout(struct hotspot *vm)
{
	const char *missing;

	if (!remote_symbol(&vm->remote, "gHotSpotVMStructs")) {
		vm->refusal = g_strdup("this Java VM is not HotSpot");
		return;
	}
	/* The tables are filled in by the library's constructors, and the version after those. */
	read_tables(vm);
	vm->version = remote_number(&vm->remote, vm->at.version, 4);
	if (!vm->version)
		return;
	read_tables(vm);
	if (vm->at.only_heap >= 0)
		vm->version = 8; /* whose VM calls itself 25 */

	missing = missing_name(vm);
	if (vm->version > JVM_NEWEST_VERSION) {
		vm->refusal = g_strdup_printf("HotSpot %u is newer than the last known, %d",
					      vm->version, JVM_NEWEST_VERSION);
	} else if (missing) {
		vm->refusal =
			g_strdup_printf("HotSpot %u does not describe %s", vm->version, missing);
	} else if (remote_word(&vm->remote, vm->at.interpreter_queue)) {
		vm->call_stub_return = remote_word(&vm->remote, vm->at.call_stub_return);
		if (!vm->call_stub_return) {
			vm->refusal = g_strdup("this Java VM interprets in C++, as Zero does");
			return;
		}
		read_heaps(vm);
		vm->ready = true;
	}
}
