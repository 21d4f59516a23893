// SPDX-License-Identifier: MIT
/* Shortening C++, Rust and managed names by their structure. */
#include "tools/view/name.h"
#include "tools/util/folded.h"
#include "tools/util/message.h"

#define ELLIPSIS ".."
#define ELLIPSIS_WIDTH 2
#define FOLDED_WIDTH 16 /* the least that is worth giving to one of several names */

static int cells(gunichar c)
{
	return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

int name_width(const char *text)
{
	int width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += (unsigned char)*text < 0x80 ? 1 : cells(g_utf8_get_char(text));
	return width;
}

static bool is_word(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c & 0x80;
}

/* The length of "operator<<", "operator()" or the like at @at; their brackets pair with nothing. */
static size_t operator_length(const char *name, const char *at)
{
	const char *end;

	if (*at != 'o' || at[1] != 'p' || !g_str_has_prefix(at, "operator") ||
	    (at > name && is_word(at[-1])))
		return 0;
	end = at + strlen("operator");
	if (is_word(*end))
		return 0;
	if (g_str_has_prefix(end, "()") || g_str_has_prefix(end, "[]"))
		end += 2;
	else
		end += strspn(end, "<>=!+-*/%&|^~,\"");
	return end + (*end == ' ') - at;
}

/* Just past the bracket that closes the one at @at, or NULL if none does. */
static const char *skip_group(const char *name, const char *at)
{
	int depth = 0;

	for (; *at; at++) {
		switch (*at) {
		case '(':
		case '<':
		case '[':
		case '{':
			depth++;
			break;
		case '>':
		case ')':
		case ']':
		case '}':
			if (!(*at == '>' && at[-1] == '-') && !--depth)
				return at + 1;
			break;
		case 'o':
			at += (operator_length(name, at) ?: 1) - 1;
			break;
		default:
			break;
		}
	}
	return NULL;
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const words[] = { " const", " volatile", " &&", " &" };

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (g_str_has_prefix(at, words[i]))
			at += strlen(words[i]);
	return at;
}

struct outline {
	GString *text;
	GArray *scopes; /* where each scope after the first starts */
};

static void outline_clear(struct outline *outline)
{
	g_string_free(outline->text, true);
	g_array_unref(outline->scopes);
}

/* @name without parameters and return type. Template arguments become @arguments, unless NULL. */
static struct outline outline_of(const char *name, const char *arguments)
{
	struct outline outline = { g_string_new(NULL), g_array_new(false, false, sizeof(gsize)) };
	gsize start = 0, word = 0;
	bool paired = true;

	for (const char *at = name, *end; *at; at = end) {
		size_t operator_size = operator_length(name, at);
		bool attached = at > name && !strchr(" :.", at[-1]);

		end = paired && strchr("(<[{", *at) ? skip_group(name, at)
						    : at + (operator_size ?: 1);
		if (!end) {
			paired = false;
			end = at + 1;
		} else if (paired && *at == '(' && attached) {
			start = start ?: word;
			end = skip_qualifiers(end);
			if (*end && *end != ':' && *end != ' ')
				end += strlen(end); /* a JVM descriptor's return type */
			continue;
		} else if (paired && *at == '<' && at > name && at[-1] != '.' && arguments) {
			g_string_append(outline.text, arguments);
			continue;
		}
		g_string_append_len(outline.text, at, end - at);
		if (*at == ' ')
			word = outline.text->len;
		if (((*at == ':' && *end != ':') || *at == '.') && !g_ascii_isdigit(*end))
			g_array_append_val(outline.scopes, outline.text->len);
	}

	g_string_erase(outline.text, 0, start);
	for (guint i = 0; i < outline.scopes->len; i++) {
		gsize *scope = &g_array_index(outline.scopes, gsize, i);

		*scope -= MIN(*scope, start);
	}
	return outline;
}

char *name_plain(const char *name)
{
	struct outline outline;
	char *plain;

	if (!strpbrk(name, "(<"))
		return g_strdup(name);
	outline = outline_of(name, "");
	plain = g_strdup(outline.text->str);
	outline_clear(&outline);
	return g_strchomp(plain);
}

static char *harmless(const char *name)
{
	g_autofree char *safe = NULL;

	if (is_plain_ascii(name))
		return g_strdup(name);
	safe = printable(name);
	return g_get_charset(NULL) ? g_steal_pointer(&safe) : g_str_to_ascii(safe, "C");
}

static char *cut_end(const char *text, int width)
{
	bool marked = width > 2 * ELLIPSIS_WIDTH;
	const char *end = text;

	for (width -= marked * ELLIPSIS_WIDTH; *end; end = g_utf8_next_char(end)) {
		width -= cells(g_utf8_get_char(end));
		if (width < 0)
			break;
	}
	return g_strdup_printf("%.*s%s", (int)(end - text), text, marked ? ELLIPSIS : "");
}

static char *drop_scopes(const struct outline *outline, int width)
{
	const char *rest = outline->text->str;

	for (guint i = 0; i < outline->scopes->len; i++) {
		const char *scope = outline->text->str + g_array_index(outline->scopes, gsize, i);

		if (!*scope)
			break;
		rest = scope;
		/* No character has more than four bytes, which spares measuring long names. */
		if (outline->text->str + outline->text->len - rest <= 4L * width &&
		    name_width(rest) + ELLIPSIS_WIDTH <= width)
			return g_strconcat(ELLIPSIS, rest, NULL);
	}
	return name_width(rest) <= width ? g_strdup(rest) : cut_end(rest, width);
}

static char *fit_one(const char *name, int width)
{
	static const char *const arguments[] = { NULL, "<>" };
	g_autofree char *safe = harmless(name);
	char *fitted = NULL;

	if (width <= 0 || name_width(safe) <= width)
		return g_steal_pointer(&safe);
	for (size_t i = 0; !fitted && i < G_N_ELEMENTS(arguments); i++) {
		struct outline outline = outline_of(safe, arguments[i]);

		if (name_width(outline.text->str) <= width)
			fitted = g_strdup(outline.text->str);
		else if (arguments[i])
			fitted = drop_scopes(&outline, width);
		outline_clear(&outline);
	}
	return fitted;
}

/* As many of the @names as fit, and how many more there are. None may pass for the only one. */
static char *fit_folded(char **names, int width)
{
	unsigned int count = g_strv_length(names),
		     shown = CLAMP(width / FOLDED_WIDTH, 1, (int)count);
	g_autofree char *more = shown < count
					? g_strdup_printf(FOLDED_SEPARATOR "+%u", count - shown)
					: g_strdup("");
	int room = width - (int)(strlen(more) + (shown - 1) * strlen(FOLDED_SEPARATOR));
	GString *text;

	if (room < (int)shown)
		return fit_one(names[0], width);
	text = g_string_new(NULL);
	for (unsigned int i = 0; i < shown; i++) {
		g_autofree char *one = fit_one(names[i], room / (int)(shown - i));

		g_string_append_printf(text, "%s%s", i ? FOLDED_SEPARATOR : "", one);
		room -= name_width(one);
	}
	return g_string_free(g_string_append(text, more), false);
}

char *name_fit(const char *name, int width)
{
	g_auto(GStrv) folded = width > 0 ? folded_names(name) : NULL;
	g_autofree char *safe = folded ? harmless(name) : NULL;

	return safe && name_width(safe) > width ? fit_folded(folded, width) : fit_one(name, width);
}

char *name_cut(const char *text, int width)
{
	g_autofree char *safe = harmless(text);

	return width <= 0 || name_width(safe) <= width ? g_steal_pointer(&safe)
						       : cut_end(safe, width);
}
