// SPDX-License-Identifier: MIT
/* A JVMTI agent that has its VM claim to be Java 99, to agents and to readers of its tables. */
#include <dlfcn.h>
#include <jvmti.h>
#include <stdint.h>
#include <string.h>

#define UNUSED __attribute__((unused))
#define VERSION 99

struct vm_field {
	const char *type, *name, *field_type;
	int32_t is_static;
	uint64_t offset;
	int *address;
};

static jvmtiError JNICALL get_version(jvmtiEnv *jvmti UNUSED, jint *version)
{
	*version = JVMTI_VERSION_INTERFACE_JVMTI | VERSION << JVMTI_VERSION_SHIFT_MAJOR;
	return JVMTI_ERROR_NONE;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options UNUSED, void *reserved UNUSED)
{
	struct vm_field **table = dlsym(RTLD_DEFAULT, "gHotSpotVMStructs");
	jvmtiEnv *jvmti;

	if (!table || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2))
		return JNI_ERR;
	((struct jvmtiInterface_1_ *)*jvmti)->GetVersionNumber = get_version;
	for (struct vm_field *field = *table; field->type; field++)
		if (!strcmp(field->name, "_vm_major_version"))
			*field->address = VERSION;
	return JNI_OK;
}
