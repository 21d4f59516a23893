// SPDX-License-Identifier: MIT
#include "tools/sample/ledger.h"

#include "tools/profile/profile.h"

#define OWN_ACCOUNTS 1000
#define SHARED_ACCOUNTS 1000

/* Past the first, a process's threads reuse the slots of their namesakes; past the second, any. */
#define OWN_SLOTS 64
#define NAMED_SLOTS 512

static void account_free(void *data)
{
	struct account *account = data;

	g_array_unref(account->free_slots);
	g_free(account->command);
	g_free(account);
}

void ledger_init(struct ledger *ledger)
{
	ledger->accounts = g_ptr_array_new_with_free_func(account_free);
	ledger->shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	ledger->slots = g_array_new(false, false, sizeof(struct slot));
}

void ledger_clear(struct ledger *ledger)
{
	g_ptr_array_unref(ledger->accounts);
	g_hash_table_unref(ledger->shared);
	g_array_unref(ledger->slots);
}

struct account *ledger_open_account(struct ledger *ledger, pid_t pid, pid_t parent,
				    const char *name, const char *command)
{
	bool shared = ledger->accounts->len >= OWN_ACCOUNTS;
	struct account *account;

	if (g_hash_table_size(ledger->shared) >= SHARED_ACCOUNTS &&
	    !g_hash_table_contains(ledger->shared, name))
		name = "others";
	account = shared ? g_hash_table_lookup(ledger->shared, name) : NULL;
	if (account)
		return account;

	account = g_new(struct account, 1);
	*account = (struct account){
		.pid = pid,
		.parent = parent,
		.command =
			shared ? g_strdup_printf("%s (and later ones)", name) : g_strdup(command),
		.shared = shared,
		.free_slots = g_array_new(false, false, sizeof(uint32_t)),
	};
	g_ptr_array_add(ledger->accounts, account);
	if (shared)
		g_hash_table_insert(ledger->shared, g_strdup(name), account);
	return account;
}

static struct slot *slot_at(const struct ledger *ledger, uint32_t number)
{
	return &g_array_index(ledger->slots, struct slot, number);
}

static int find_free(const struct ledger *ledger, const struct account *account, const char *name)
{
	int at = account->free_slots->len;

	if (!account->shared && account->slot_count < OWN_SLOTS)
		return -1;
	while (at--) {
		if (!strcmp(slot_at(ledger, g_array_index(account->free_slots, uint32_t, at))->name,
			    name))
			return at;
	}
	return account->slot_count < NAMED_SLOTS ? -1 : (int)account->free_slots->len - 1;
}

uint32_t ledger_take_slot(struct ledger *ledger, struct account *account, pid_t tid,
			  const char *name)
{
	struct slot slot = { .account = account };
	int at = find_free(ledger, account, name);
	uint32_t number = ledger->slots->len;

	if (at < 0) {
		g_array_append_val(ledger->slots, slot);
		account->slot_count++;
	} else {
		number = g_array_index(account->free_slots, uint32_t, at);
		g_array_remove_index_fast(account->free_slots, at);
		slot_at(ledger, number)->earlier++;
	}
	slot_at(ledger, number)->tid = tid;
	ledger_name_slot(ledger, number, name);
	return number;
}

void ledger_name_slot(struct ledger *ledger, uint32_t slot, const char *name)
{
	g_strlcpy(slot_at(ledger, slot)->name, name, TASK_NAME_SIZE);
}

void ledger_release_slot(struct ledger *ledger, uint32_t slot)
{
	g_array_append_val(slot_at(ledger, slot)->account->free_slots, slot);
}

uint32_t ledger_intern(const struct ledger *ledger, uint32_t number, struct profile *profile)
{
	const struct slot *slot = slot_at(ledger, number);
	uint32_t process = profile_process(profile, slot->account->pid, slot->account->command);
	uint32_t thread = profile_thread_slot(profile, process, number, slot->tid, slot->name);

	if (slot->account->parent)
		profile->processes[process].parent = slot->account->parent;
	profile->processes[process].rank = profile->rank;
	profile->threads[thread].folded = slot->earlier;
	return thread;
}
