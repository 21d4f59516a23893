// SPDX-License-Identifier: MIT
/*
 * The whole names of a JVM's threads. They are Java strings, and the VM's tables do not say how
 * Java objects are laid out. So that is learnt from a thread that every HotSpot has.
 */
#include "tools/runtime/hotspot.h"

#define KNOWN_NAME "Reference Handler"
#define KNOWN_AMONG 4 /* it is one of the first threads */
#define THREADS_MAX 65536
#define NAME_BYTES_MAX 4096

/* How far into their objects the fields that matter can be. */
#define THREAD_BYTES 160
#define STRING_BYTES 32
#define ARRAY_HEADER_BYTES 24
#define MARK_BYTES 8

/* ZGC's four bits of colour, of which one is set, also tell how far the address is shifted. */
#define COLOUR_BITS 0xf000

static uint64_t wide_reference(const struct hotspot *vm, uint64_t slot)
{
	uint64_t value = remote_word(&vm->remote, slot);

	if (vm->names.coloured && value & COLOUR_BITS)
		return value >> (__builtin_ctzll(value & COLOUR_BITS) + 1);
	return value;
}

static uint64_t field_of(const struct hotspot *vm, uint64_t object, unsigned int offset)
{
	uint64_t value;

	if (!vm->names.compressed)
		return wide_reference(vm, object + offset);
	value = remote_number(&vm->remote, object + offset, 4);
	return value ? vm->names.base + (value << vm->names.shift) : 0;
}

/* The java.lang.Thread of the VM's JavaThread. Since JDK 16 there is a handle in between. */
static uint64_t object_of(const struct hotspot *vm, uint64_t thread)
{
	uint64_t slot = thread + vm->at.thread_object;

	return wide_reference(vm, vm->version < 16 ? slot : remote_word(&vm->remote, slot));
}

static bool learn_array(struct hotspot *vm, uint64_t array)
{
	g_autofree gunichar2 *wide = g_utf8_to_utf16(KNOWN_NAME, -1, NULL, NULL, NULL);
	uint8_t bytes[ARRAY_HEADER_BYTES + 2 * sizeof(KNOWN_NAME)];
	uint32_t size = strlen(KNOWN_NAME);
	const uint8_t *text, *length;

	if (!array || !remote_read(&vm->remote, array, bytes, sizeof(bytes)))
		return false;
	text = memmem(bytes, sizeof(bytes), KNOWN_NAME, size);
	if (!text) {
		size *= 2;
		text = memmem(bytes, sizeof(bytes), wide, size);
	}
	if (!text || text < bytes + MARK_BYTES + sizeof(size))
		return false;

	/* The length comes just before the text, or before a word of padding. */
	length = text - sizeof(size);
	if (memcmp(length, &size, sizeof(size)) != 0)
		length -= sizeof(size);
	vm->names.text = text - bytes;
	vm->names.length = length - bytes;
	return !memcmp(length, &size, sizeof(size));
}

static bool learn_fields(struct hotspot *vm, uint64_t object)
{
	struct name_layout *at = &vm->names;
	unsigned int step = at->compressed ? 4 : 8;

	for (at->name = MARK_BYTES; object && at->name < THREAD_BYTES; at->name += step) {
		uint64_t string = field_of(vm, object, at->name);

		for (at->value = MARK_BYTES; string && at->value < STRING_BYTES;
		     at->value += step) {
			if (learn_array(vm, field_of(vm, string, at->value)))
				return true;
		}
	}
	return false;
}

static void learn_layout(struct hotspot *vm, const uint64_t *threads, size_t count)
{
	const struct remote *remote = &vm->remote;
	struct name_layout *at = &vm->names;

	at->compressed = remote_number(remote, hotspot_flag(vm, "UseCompressedOops"), 1);
	at->base = remote_word(remote, vm->at.narrow_base);
	at->shift = remote_number(remote, vm->at.narrow_shift, 4) % 8;
	for (size_t i = 0; i < 2 * MIN(count, KNOWN_AMONG) && !at->known; i++) {
		at->coloured = i % 2;
		at->known = learn_fields(vm, object_of(vm, threads[i / 2]));
	}
}

/* The collector may move the string meanwhile. Then this fails, or gives a text that fits no
 * thread. */
static void read_name(const struct hotspot *vm, uint64_t thread, thread_visitor *visit, void *data)
{
	const struct remote *remote = &vm->remote;
	const struct name_layout *at = &vm->names;
	uint64_t array = field_of(vm, field_of(vm, object_of(vm, thread), at->name), at->value);
	size_t size = remote_number(remote, array + at->length, 4);
	g_autofree char *narrow = NULL, *wide = NULL;
	gunichar2 units[NAME_BYTES_MAX / 2];
	pid_t tid;

	size = MIN(size, sizeof(units));
	if (!size || !remote_read(remote, array + at->text, units, size))
		return;
	tid = remote_number(remote,
			    remote_word(remote, thread + vm->at.thread_os) + vm->at.thread_id, 4);

	/* A string is in Latin-1 or in UTF-16. The kernel's part of the name tells which is meant.
	 */
	narrow = g_convert((char *)units, size, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
	wide = g_utf16_to_utf8(units, size / 2, NULL, NULL, NULL);
	visit(data, tid, narrow, wide);
}

void hotspot_threads(struct hotspot *vm, thread_visitor *visit, void *data)
{
	const struct remote *remote = &vm->remote;
	g_autofree uint64_t *threads = NULL;
	uint64_t list, count;

	if (!vm->ready && !vm->refusal)
		hotspot_read_layout(vm);
	if (!vm->ready || vm->at.thread_list < 0)
		return;
	list = remote_word(remote, vm->at.thread_list);
	count = remote_number(remote, list + vm->at.list_length, 4);
	if (count <= THREADS_MAX)
		threads = remote_copy(remote, remote_word(remote, list + vm->at.list_threads),
				      count * sizeof(*threads));
	if (threads && !vm->names.known)
		learn_layout(vm, threads, count);
	for (size_t i = 0; threads && vm->names.known && i < count; i++)
		read_name(vm, threads[i], visit, data);
}
