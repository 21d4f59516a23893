// SPDX-License-Identifier: MIT
/* Reads the tables in which HotSpot describes its structures, as vmStructs.hpp lays them out. */
#include "lib/jvm/agent.h"

#include <string.h>

struct vm_type {
	const char *name, *parent;
	int32_t is_oop, is_integer, is_unsigned;
	uint64_t size;
};

const struct vm_field *vm_field(const char *type, const char *name)
{
	const struct vm_field *const *table =
		(const struct vm_field **)jvm_symbol("gHotSpotVMStructs");

	for (const struct vm_field *field = table ? *table : NULL; field && field->type; field++)
		if (!strcmp(field->type, type) && !strcmp(field->name, name))
			return field;
	return NULL;
}

/* 0 if this VM does not describe it. */
static size_t type_size(const char *name)
{
	const struct vm_type *const *table = (const struct vm_type **)jvm_symbol("gHotSpotVMTypes");

	for (const struct vm_type *type = table ? *table : NULL; type && type->name; type++)
		if (!strcmp(type->name, name))
			return type->size;
	return 0;
}

const void *vm_flag(const char *name)
{
	const char *type = type_size("JVMFlag") ? "JVMFlag" : "Flag"; /* renamed in JDK 11 */
	const struct vm_field *flags = vm_field(type, "flags"), *count = vm_field(type, "numFlags");
	const struct vm_field *label = vm_field(type, "_name"), *value = vm_field(type, "_addr");
	size_t size = type_size(type);

	if (!flags || !count || !label || !value)
		return NULL;
	for (size_t i = 0; i < *(size_t *)count->address; i++) {
		const char *flag = *(char **)flags->address + i * size;
		const char *text = *(char *const *)(flag + label->offset);

		if (text && !strcmp(text, name))
			return *(void *const *)(flag + value->offset);
	}
	return NULL;
}
