// SPDX-License-Identifier: MIT
#include "tools/patch/libraries.h"

#include <string.h>

#include "tools/util/intern.h"

/* Each list is of names with a space on both sides. A name that ends in * is a prefix. */
static const char support_libraries[] =
	" libm.so* libm-2* libmvec.so* libpthread* libdl.so* libdl-2* librt.so* librt-2* libutil.so*"
	" libresolv* libanl.so* libnss_* libc_malloc_debug.so* libgcc_s.so* libatomic.so*"
	" libstdc++.so* libc++.so* libc++abi.so* libunwind.so* libgfortran.so* libquadmath.so*"
	" libgomp.so* libomp.so* libobjc.so* libgnat-* libstd-* libubsan.so* ";

/* Probes run on these, or these run where no probe may. */
static const char bare_libraries[] =
	" libc.so* libc-2* libgcc_s.so* libunwind.so* libasan.so* libtsan.so* liblsan.so*"
	" libhwasan.so* libclang_rt* ";

static const char hidden_functions[] =
	" setjmp _setjmp sigsetjmp __sigsetjmp vfork __vfork clone __clone getcontext setcontext"
	" swapcontext mcount _mcount __fentry__ __monstartup __tls_get_addr __cyg_profile_*"
	" __libc_start_main __cxa_finalize __gmon_start__ _Unwind_* __asan_*"
	" __tsan_* __msan_* __hwasan_* __sanitizer_* __splitstack_* __morestack* __rust_probestack"
	" __xray_* __x86_* __llvm_* __sse_* __avx_* _dl_mcount* ";

static const char no_return_functions[] =
	" exit _exit _Exit quick_exit abort __assert_fail pthread_exit thrd_exit longjmp _longjmp"
	" siglongjmp __longjmp_chk err errx verr verrx __pthread_unwind_next __cxa_throw"
	" __cxa_rethrow __cxa_bad_cast __cxa_bad_typeid __cxa_throw_bad_array_new_length"
	" __cxa_call_unexpected _ZSt9terminatev _ZSt16__throw_* _ZSt17__throw_* _ZSt19__throw_*"
	" _ZSt20__throw_* _ZSt24__throw_* _ZSt25__throw_* _ZSt28__throw_* ";

static const char self_aware_functions[] =
	" dlopen dlmopen dlsym dlvsym dl_iterate_phdr backtrace unw_* _Ux86_64_* _ULx86_64_*"
	" syscall __kmpc_* ";

static const char plain_functions[] =
	" mem* __mem* bcmp bzero strlen strnlen strcmp strncmp strcasecmp strncasecmp strcoll strcpy"
	" strncpy stpcpy strcat strncat strchr strrchr strstr strspn strcspn strpbrk strdup strndup"
	" strto* __strcpy_chk __strcat_chk wcslen wcscmp wmem* malloc calloc realloc free"
	" posix_memalign aligned_alloc pthread_* sem_* __errno_location __ctype_* tolower toupper read"
	" write pread* pwrite* readv writev send recv close poll epoll_wait clock_gettime"
	" gettimeofday time nanosleep usleep puts fputs fputc putc putchar getc fgetc fgets fread"
	" fwrite fflush fclose qsort sqrt sqrtf pow powf exp expf log logf log2 log10 sin sinf cos"
	" cosf tan atan atan2 fmod floor ceil round trunc ldexp _Znwm* _Znam* _ZdlPv* _ZdaPv*"
	" __cxa_* __dynamic_cast _ZNSt7__cxx1112basic_string* _ZNKSt7__cxx1112basic_string*"
	" _ZSt16__ostream_insert* _ZSt18_Rb_tree_* _ZSt29_Rb_tree_* _ZSt11_Hash_bytes* ";

/* Those with a format are told by their names. open() and its like take only a few arguments. */
static const char variadic_functions[] =
	" execl execle execlp syslog __syslog_chk warn warnx error error_at_line makecontext strfmon*"
	" argp_error argp_failure GOMP_doacross_* ";

static bool is_listed(const char *list, const char *name)
{
	for (const char *word = list + 1; *word; word = strchr(word, ' ') + 1) {
		size_t length;

		if (*word != *name)
			continue;
		length = strcspn(word, " *");
		if (!strncmp(word, name, length) && (word[length] == '*' || !name[length]))
			return true;
	}
	return false;
}

/* A "v" marks the forms that take a va_list, and a last "z" the ellipsis of C++. */
static bool is_variadic(const char *linkage)
{
	if (g_str_has_prefix(linkage, "_Z"))
		return g_str_has_suffix(linkage, "z");
	if (strstr(linkage, "printf") || strstr(linkage, "scanf"))
		return !strchr(linkage, 'v');
	return is_listed(variadic_functions, linkage);
}

enum import_habit import_habit(const char *linkage)
{
	if (is_listed(" __stack_chk_fail _Unwind_Resume ", linkage))
		return HABIT_FATAL;
	if (is_listed(hidden_functions, linkage))
		return HABIT_HIDDEN;
	if (is_listed(no_return_functions, linkage))
		return HABIT_NO_RETURN;
	if (is_listed(self_aware_functions, linkage))
		return HABIT_SELF_AWARE;
	if (is_variadic(linkage))
		return HABIT_VARIADIC;
	return is_listed(plain_functions, linkage) ? HABIT_PLAIN : HABIT_UNKNOWN;
}

static void read_dynamic(struct library *library, struct binary *binary)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(binary_section(binary, ".dynamic", &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
		const char *name =
			entry.d_tag == DT_SONAME || entry.d_tag == DT_NEEDED
				? elf_strptr(binary_elf(binary), header.sh_link, entry.d_un.d_val)
				: NULL;

		if (entry.d_tag == DT_SONAME)
			library->soname = intern_string(name);
		else if (name && g_str_has_prefix(name, "libpercall.so"))
			library->needs_percall = true;
		if (entry.d_tag == DT_TEXTREL ||
		    (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
			library->refusal = "the loader rewrites its code";
	}
}

static void read_symbols(struct library *library, struct binary *binary)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(binary_section(binary, ".dynsym", &header), NULL);
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(binary_elf(binary), header.sh_link, symbol.st_name);
		int type = GELF_ST_TYPE(symbol.st_info);

		if (!name || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
			continue;
		if (symbol.st_shndx)
			g_hash_table_add(library->exports, g_strdup(name));
		else
			g_ptr_array_add(library->needs, g_strdup(name));
		if (!symbol.st_shndx && !strcmp(name, "percall_site_enter"))
			library->role = ROLE_INSTRUMENTED;
		if (!symbol.st_shndx && !strcmp(name, ENTRY_HOOK) && library->role == ROLE_PROGRAM)
			library->role = library->needs_percall ? ROLE_INSTRUMENTED : ROLE_HOOKED;
	}
}

static bool needs(const struct library *library, const char *name)
{
	return g_ptr_array_find_with_equal_func(library->needs, name, g_str_equal, NULL);
}

/* Its functions call this when their stack is about to run out. */
static bool is_ocaml_5(const struct library *library, struct binary *binary)
{
	return needs(library, "caml_call_realloc_stack") ||
	       binary_lookup(binary, "caml_call_realloc_stack");
}

/* The runtime cannot patch anything without mprotect(). */
static bool has_xray_runtime(const struct library *library, struct binary *binary)
{
	return binary_section(binary, "xray_instr_map", NULL) && needs(library, "mprotect");
}

static void examine(struct library *library, struct binary *binary)
{
	GElf_Ehdr header;

	read_dynamic(library, binary);
	read_symbols(library, binary);
	library->is_library = library->soname;
	library->soname = library->soname ?: binary_name(binary);
	if (g_str_has_prefix(library->soname, "ld-linux"))
		library->role = ROLE_LOADER;
	else if (is_listed(" libpercall* libopagent* linux-vdso* ", library->soname))
		library->role = ROLE_OURS;
	else if (is_listed(bare_libraries, library->soname))
		library->role = ROLE_LIBC;
	else if (is_listed(support_libraries, library->soname))
		library->role = ROLE_SUPPORT;
	else if (binary_section(binary, "percall_probes", NULL))
		library->role = ROLE_INSTRUMENTED; /* libpercall.a is linked in */

	if (!gelf_getehdr(binary_elf(binary), &header) || header.e_machine != EM_X86_64 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		library->refusal = "it is not x86-64 code";
	else if (binary_section(binary, ".gopclntab", NULL) ||
		 binary_section(binary, ".note.go.buildid", NULL))
		library->refusal = "Go moves its stacks, and knows every return address";
	else if (library->role <= ROLE_HOOKED && binary_lookup(binary, "__morestack"))
		library->refusal = "it is built with -fsplit-stack";
	else if (library->role == ROLE_PROGRAM && binary_lookup(binary, "BORINGSSL_bcm_text_hash"))
		library->refusal = "it checks its own code for changes";
	else if (library->role <= ROLE_HOOKED && is_ocaml_5(library, binary))
		library->refusal = "OCaml 5 runs on small stacks, with no room for a probe";
	else if (library->role <= ROLE_HOOKED && has_xray_runtime(library, binary))
		library->refusal = "XRay may rewrite its code";
}

const struct library *library_of(struct binary *binary)
{
	static GHashTable *known;
	struct library *library;

	if (!known)
		known = g_hash_table_new(NULL, NULL);
	library = g_hash_table_lookup(known, binary);
	if (library)
		return library;
	library = g_new0(struct library, 1);
	library->exports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	library->needs = g_ptr_array_new();
	examine(library, binary);
	g_hash_table_insert(known, binary, library);
	return library;
}
