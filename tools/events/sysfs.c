// SPDX-License-Identifier: MIT
/* Events that the kernel describes in sysfs and tracefs. */
#include "lib/set/machine.h"
#include "tools/events/names.h"
#include "tools/util/message.h"

#include <linux/perf_event.h>
#include <stdio.h>

#define TEXT_SIZE 256

static bool is_word(const char *text)
{
	return *text && *text != '.' && !strchr(text, '/');
}

static bool read_pmu(const char *pmu, const char *folder, const char *file, char text[TEXT_SIZE])
{
	g_autofree char *path = g_build_filename(PERCALL_PMU_FOLDER, pmu, folder, file, NULL);

	return is_word(pmu) && is_word(file) && !percall_read_text(path, text, TEXT_SIZE);
}

static uint64_t *config_named(struct percall_event *event, const char *name)
{
	if (!strcmp(name, "config"))
		return &event->config;
	if (!strcmp(name, "config1"))
		return &event->config1;
	return strcmp(name, "config2") ? NULL : &event->config2;
}

/* Spreads @value over the bits that a @format such as "config:0-7,32-35" lists. */
static bool deposit(char *format, uint64_t value, struct percall_event *event)
{
	uint64_t *config = config_named(event, strsep(&format, ":"));
	cpu_set_t bits;

	if (!config || !format || !percall_parse_cpus(format, &bits))
		return false;
	for (int bit = 0; bit < 64; bit++) {
		if (!CPU_ISSET(bit, &bits))
			continue;
		*config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return !value;
}

static bool apply_term(const char *pmu, char *term, struct percall_event *event, GError **error)
{
	char *key = g_strstrip(strsep(&term, "=")), format[TEXT_SIZE], *end = NULL;
	uint64_t value = term ? g_ascii_strtoull(g_strstrip(term), &end, 0) : 1;

	if (term && (end == term || *end))
		return fail(error, "'%s' takes a number, not '%s'", key, term);
	if (config_named(event, key)) {
		*config_named(event, key) = value;
		return true;
	}
	if (!read_pmu(pmu, "format", key, format))
		return fail(error, "the PMU '%s' has no event or field called '%s'", pmu, key);
	return deposit(format, value, event) ||
	       fail(error, "%s does not fit '%s'", term ?: "1", key);
}

static bool apply_terms(const char *pmu, char *terms, struct percall_event *event, GError **error)
{
	for (char *term; (term = strsep(&terms, ","));) {
		char alias[TEXT_SIZE], *inner = alias;

		if (!read_pmu(pmu, "events", g_strstrip(term), alias))
			inner = term;
		while ((term = strsep(&inner, ",")))
			if (!apply_term(pmu, term, event, error))
				return false;
	}
	return true;
}

bool sysfs_encode(const char *text, struct percall_event *event, GError **error)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);
	g_auto(GStrv) parts = g_strsplit(lower, "/", -1);
	char type[TEXT_SIZE];

	if (g_strv_length(parts) != 3 || !*parts[1] || *parts[2])
		return fail(error, "'%s' is not of the form pmu/event/ or pmu/field=value,.../",
			    text);
	if (!read_pmu(parts[0], "", "type", type))
		return fail(error, "this machine has no PMU called '%s'", parts[0]);
	event->type = g_ascii_strtoull(type, NULL, 10);
	return apply_terms(parts[0], parts[1], event, error);
}

double sysfs_scale(const char *name, char unit[static 16])
{
	g_auto(GStrv) parts = g_strsplit(name, "/", -1);
	g_autofree char *scale_file = NULL, *unit_file = NULL;
	char text[TEXT_SIZE];

	*unit = '\0';
	if (g_strv_length(parts) != 3)
		return 1;
	scale_file = g_strconcat(parts[1], ".scale", NULL);
	unit_file = g_strconcat(parts[1], ".unit", NULL);
	if (read_pmu(parts[0], "events", unit_file, text))
		g_strlcpy(unit, text, 16);
	return read_pmu(parts[0], "events", scale_file, text) ? g_ascii_strtod(text, NULL) : 1;
}

char *sysfs_cpumask(const char *name)
{
	g_autofree char *pmu = g_strndup(name, strcspn(name, "/"));
	char text[TEXT_SIZE];

	return strchr(name, '/') && read_pmu(pmu, "", "cpumask", text) ? g_strdup(text) : NULL;
}

bool sysfs_core_has(const char *alias)
{
	struct percall_core_type cores[PERCALL_MAX_CORE_TYPES];
	char text[TEXT_SIZE];

	return read_pmu(percall_find_core_types(cores) ? cores[0].name : "cpu", "events", alias,
			text);
}

int tracepoint_encode(const char *name, struct percall_event *event)
{
	static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	g_auto(GStrv) parts = g_strsplit(name, ":", -1);
	char text[TEXT_SIZE];

	if (g_strv_length(parts) != 2 || !is_word(parts[0]) || !is_word(parts[1]))
		return -ENOENT;
	for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
		g_autofree char *events = g_build_filename(mounts[i], "events", NULL);
		g_autofree char *path = g_build_filename(events, parts[0], parts[1], "id", NULL);

		if (!percall_read_text(path, text, sizeof(text))) {
			event->type = PERF_TYPE_TRACEPOINT;
			event->config = g_ascii_strtoull(text, NULL, 10);
			return 0;
		}
		if (!access(events, R_OK))
			return -ENOENT;
	}
	return -EACCES;
}
