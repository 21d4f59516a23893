// SPDX-License-Identifier: MIT
/* From the label of generated code to a function. */
#include "tools/jit/jit.h"
#include "tools/profile/profile.h"

#define JIT_MODULE "[jit]"

/*
 * V8 writes "JS:*fib /app/main.js:12:3". The mark after the colon is the compiler's tier; all the
 * tiers of a function are one function to its author. Node 18 leaves out the column.
 */
static GMatchInfo *match_v8(const char *label)
{
	static GRegex *pattern;
	GMatchInfo *match;

	if (!pattern)
		pattern = g_regex_new(
			"^(?:JS|LazyCompile|Function|InterpretedFunction|Eval|Script):"
			"(?:[~^]|o?[+*])?[?']*((?:[gs]et )?[^ ]*) ((.*?):([0-9]+)(?::[0-9]+)?)$",
			G_REGEX_RAW, 0, NULL);
	if (!g_regex_match(pattern, label, 0, &match))
		g_clear_pointer(&match, g_match_info_free);
	return match;
}

static uint32_t intern(struct profile *names, const char *name, const char *signature,
		       const char *file, unsigned int line)
{
	uint32_t id =
		profile_function(names, profile_module(names, JIT_MODULE, ""), name, signature, 0);

	if (file) {
		names->functions[id].file = profile_string(names, file);
		names->functions[id].line = line;
	}
	return id;
}

static uint32_t intern_v8(struct profile *names, const GMatchInfo *match)
{
	g_auto(GStrv) parts = g_match_info_fetch_all(match);
	g_autofree char *place = g_path_get_basename(parts[2]);
	g_autofree char *anonymous = g_strdup_printf("(anonymous %s)", place);
	g_autofree char *signature = g_strdup_printf("[%s]", parts[2]);
	const char *file =
		parts[3] + (g_str_has_prefix(parts[3], "file://") ? strlen("file://") : 0);

	return intern(names, *parts[1] ? parts[1] : anonymous, signature, file,
		      g_ascii_strtoull(parts[4], NULL, 10));
}

uint32_t jit_intern(struct jit_code *code, struct profile *names)
{
	if (!code->function) {
		g_autoptr(GMatchInfo) match = match_v8(code->label);

		code->function =
			1 + (match ? intern_v8(names, match)
				   : intern(names, code->label, NULL, code->file, code->line));
	}
	return code->function - 1;
}
