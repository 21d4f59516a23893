// SPDX-License-Identifier: MIT
/* Two core types. The cases elsewhere that migrate also run on this machine. */
#include <signal.h>

#include "tests/kmod/guest/set.h"

static struct percall_encoding on_cpu(int cpu, uint32_t flags)
{
	return ENCODING(.type = PERCALL_TYPE_RAW, .config = RAW_INSTRUCTIONS,
			.flags = PERCALL_EVENT_USER | flags,
			.pmu = read_number(
				cpu ? "/sys/bus/event_source/devices/armv8_cortex_a72/type"
				    : "/sys/bus/event_source/devices/armv8_cortex_a53/type"));
}

CASE(an_event_counts_on_both_core_types_and_is_guarded, HYBRID)
{
	struct set set = OPEN(INSTRUCTIONS, on_cpu(0, 0), on_cpu(1, PERCALL_EVENT_JOIN));

	EQUAL(set.page->slot_count, 2);
	for (int cpu = 0; cpu < 4; cpu++) {
		move_to(cpu % 2);
		for (int slot = 0; slot < 2; slot++) {
			EQUAL(set.page->slots[slot].index, PERCALL_INDEX_GUARDED);
			check_counts(set, slot, 10, 1000);
			BETWEEN(slot_value(set, slot), (cpu + 1) * 40000, 10 * MS);
		}
	}
}

CASE(an_event_of_one_core_type_stands_still_on_the_other, HYBRID)
{
	struct set set = OPEN(on_cpu(1, 0));
	uint64_t value;

	spin(1000);
	EQUAL(slot_value(set, 0), 0);
	move_to(1);
	check_counts(set, 0, 10, 1000);
	move_to(0);
	value = slot_value(set, 0);
	BETWEEN(value, 40000, 10 * MS);
	usleep(1000);
	EQUAL(slot_value(set, 0), value);
}

CASE(a_core_type_cannot_be_joined_twice, HYBRID)
{
	FAILS(CONFIGURE(device_open(), on_cpu(0, 0), on_cpu(0, PERCALL_EVENT_JOIN)), EINVAL);
}

CASE(overflows_come_on_both_core_types, HYBRID)
{
	struct set set;

	signal(SIGUSR1, SIG_IGN);
	set = OPEN(ALARM(10 * MS, SIGUSR1));
	for (int cpu = 0; cpu < 2; cpu++) {
		move_to(cpu);
		spin(13 * MS);
		EQUAL(set.page->overflows[0], 2 * (cpu + 1));
	}
}

CASE(a_set_made_before_a_core_type_appeared_is_invalid_after_visiting_it, HYBRID)
{
	const char *online = "/sys/devices/system/cpu/cpu1/online";
	struct set set;

	OK(write_number(online, 0));
	OK(module_unload());
	OK(module_load("all_users=1"));
	set = OPEN(INSTRUCTIONS);
	OK(write_number(online, 1));
	CHECK(slot_valid(set, 0));
	move_to(1);
	CHECK(!slot_valid(set, 0));
	move_to(0);
	CHECK(!slot_valid(set, 0));

	OK(CONFIGURE(set.fd, INSTRUCTIONS));
	move_to(1);
	check_counts(set, 0, 10, 1000);
}
