// SPDX-License-Identifier: MIT
/* Lists of events as the user types them. */
#include "tools/events/events.h"
#include "tools/events/names.h"
#include "tools/util/message.h"

#include <linux/perf_event.h>
#include <percall.h>

/* Well past what any command takes, and short of PERCALL_EVERY_TURN. */
#define LONGEST_LIST 200

/* Splits a name from its modes, and returns those as ":u", ":k", ":uk" or "". */
static const char *split_modes(char *name)
{
	static const char *const suffixes[] = { "", ":u", ":k", ":uk" };
	struct percall_event modes = {};
	char *slash = strrchr(name, '/');

	/* After a slash, perf leaves out the colon. */
	if (slash && slash[1] && slash[1] != ':') {
		g_autofree char *suffix = g_strconcat(":", slash + 1, NULL);

		percall_cut_suffix(suffix, &modes);
		if (!*suffix)
			slash[1] = '\0';
	} else {
		percall_cut_suffix(name, &modes);
	}
	return suffixes[modes.user + 2 * modes.kernel];
}

static bool unknown(const char *name, int err, GError **error)
{
	g_autofree char *near = event_names_near(name);

	if (strpbrk(name, " \t;"))
		return fail(error, "unknown event '%s'; separate events with commas", name);
	if (err == -EINVAL && !near)
		return fail(
			error,
			"libpfm4 does not accept the masks or modifiers of '%s'; 'percall list' shows the names",
			name);
	if (near)
		return fail(error,
			    "unknown event '%s'; nearest: %s ('percall list' shows them all)", name,
			    near);
	if (err == -EACCES)
		return fail(
			error,
			"unknown event '%s'; if it is a tracepoint, that needs root and /sys/kernel/tracing mounted",
			name);
	return fail(error, "unknown event '%s'; 'percall list' shows them all", name);
}

static bool encode(const char *name, const char *suffix, bool kernel, struct percall_event *event,
		   GError **error)
{
	const char *alias = topdown_encoding(name);
	bool in_sysfs = strchr(name, '/');
	/* For a name in sysfs, the library only sets the modes. */
	g_autofree char *text = g_strconcat(in_sysfs ? "r0" : alias ?: name, suffix, NULL);
	g_autofree char *lower = g_ascii_strdown(name, -1);
	int err;

	*event = (struct percall_event){ .kind = PERCALL_EVENT_PERF, .turn = PERCALL_EVERY_TURN };
	if (!tracepoint_encode(lower, event)) {
		/* Tracepoints fire in the kernel. */
		event->user = event->kernel = true;
		g_strlcpy(event->name, lower, sizeof(event->name));
		return true;
	}
	err = percall_event_encode(text, kernel, event);
	if (err)
		return unknown(name, err == -ENOENT ? tracepoint_encode(lower, event) : err, error);
	if (alias || in_sysfs)
		g_snprintf(event->name, sizeof(event->name), "%s%s", lower,
			   suffix + (in_sysfs && *suffix));
	return !in_sysfs || sysfs_encode(name, event, error);
}

static bool add_event(const char *name, const char *suffix, bool kernel, GArray *events,
		      GError **error)
{
	struct percall_event event;

	if (events->len == LONGEST_LIST)
		return fail(error, "too many events: over %d", LONGEST_LIST);
	if (!encode(name, suffix, kernel, &event, error))
		return false;
	for (unsigned int i = 0; i < events->len; i++)
		if (!strcmp(g_array_index(events, struct percall_event, i).name, event.name))
			return true;
	g_array_append_val(events, event);
	return true;
}

static void mark_together(GArray *events, unsigned int first)
{
	for (unsigned int i = first; i < events->len; i++)
		g_array_index(events, struct percall_event, i).turn = first;
}

static bool add_name(char *name, const char *outer_suffix, bool kernel, GArray *events,
		     GError **error)
{
	const char *own_suffix = split_modes(name),
		   *suffix = *own_suffix ? own_suffix : outer_suffix;
	const struct event_group *group = event_groups;
	g_autofree char *members = NULL;
	unsigned int first = events->len;

	while (group->name && g_ascii_strcasecmp(group->name, name))
		group++;
	if (!group->name)
		return add_event(name, suffix, kernel, events, error);

	members = event_group_members(group);
	if (!members)
		return fail(error, "percall knows no top-down events that this CPU offers");
	for (char *rest = members, *member; (member = strsep(&rest, ","));)
		if (!add_event(member, suffix, kernel, events, error))
			return false;
	mark_together(events, first);
	return true;
}

static bool add_names(const char *list, const char *suffix, bool kernel, GArray *events,
		      GError **error)
{
	char name[PERCALL_EVENT_NAME_SIZE];
	int result;

	while ((result = percall_next_name(&list, name)) > 0)
		if (!add_name(name, suffix, kernel, events, error))
			return false;
	return !result || fail(error, "the name of an event can have at most %d characters",
			       PERCALL_EVENT_NAME_SIZE - 1);
}

/* perf's braces: the modes after them apply to all that is inside. Moves *@rest past those. */
static bool add_braced(char **rest, bool kernel, GArray *events, GError **error)
{
	const char *inside = strsep(rest, "}"), *suffix;
	unsigned int first = events->len;
	char *modes;

	if (!*rest)
		return fail(error, "a '{' in the list of events has no '}'");
	modes = g_strstrip(strsep(rest, ","));
	suffix = split_modes(modes);
	if (*modes)
		return fail(error, "only :u, :k or :uk can follow a '}', not '%s'", modes);
	if (!add_names(inside, suffix, kernel, events, error))
		return false;
	mark_together(events, first);
	return true;
}

bool events_parse(const char *list, bool kernel, GArray *events, GError **error)
{
	g_autofree char *copy = g_strdup(list);

	if (!list[strspn(list, ",{} \t\r\n")])
		return fail(error, "the list of events is empty");
	for (char *rest = copy; rest;) {
		if (!add_names(strsep(&rest, "{"), "", kernel, events, error))
			return false;
		if (rest && !add_braced(&rest, kernel, events, error))
			return false;
	}
	return true;
}

bool events_is_hardware(const struct percall_event *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE ||
	       event->type == PERF_TYPE_RAW;
}
