// SPDX-License-Identifier: GPL-2.0
/* Bounds the kernel memory that users can pin. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "percall.h"

/* One person may command many user ids, so all users together get this share of memory. */
#define ALL_USERS_SHARE 8

static unsigned int user_limit_kb = 256 * 1024;
module_param(user_limit_kb, uint, 0644);
MODULE_PARM_DESC(user_limit_kb, "Kernel memory for the sets of one user without CAP_PERFMON");

/* Lives while anything is charged to it. */
struct percall_account {
	struct list_head node;
	kuid_t uid;
	size_t bytes;
};

static DEFINE_MUTEX(accounts_lock);
static LIST_HEAD(accounts);
static size_t total_bytes;

static int charge(struct percall_account *account, size_t bytes)
{
	lockdep_assert_held(&accounts_lock);
	if ((account->bytes + bytes > READ_ONCE(user_limit_kb) * 1024UL ||
	     total_bytes + bytes > totalram_pages() * PAGE_SIZE / ALL_USERS_SHARE) &&
	    !percall_privileged())
		return -EDQUOT;
	account->bytes += bytes;
	total_bytes += bytes;
	return 0;
}

static void free_if_empty(struct percall_account *account)
{
	lockdep_assert_held(&accounts_lock);
	if (account->bytes)
		return;
	list_del(&account->node);
	kfree(account);
}

static struct percall_account *find_or_add(kuid_t uid)
{
	struct percall_account *account;

	lockdep_assert_held(&accounts_lock);
	list_for_each_entry(account, &accounts, node) {
		if (uid_eq(account->uid, uid))
			return account;
	}
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (account) {
		account->uid = uid;
		list_add(&account->node, &accounts);
	}
	return account;
}

/* Returns the caller's account, with @bytes charged to it. */
struct percall_account *percall_account_open(size_t bytes)
{
	struct percall_account *account;
	int err = -ENOMEM;

	mutex_lock(&accounts_lock);
	account = find_or_add(current_uid());
	if (account) {
		err = charge(account, bytes);
		if (err)
			free_if_empty(account);
	}
	mutex_unlock(&accounts_lock);
	return err ? ERR_PTR(err) : account;
}

int percall_account_charge(struct percall_account *account, size_t bytes)
{
	int err;

	mutex_lock(&accounts_lock);
	err = charge(account, bytes);
	mutex_unlock(&accounts_lock);
	return err;
}

void percall_account_refund(struct percall_account *account, size_t bytes)
{
	mutex_lock(&accounts_lock);
	account->bytes -= bytes;
	total_bytes -= bytes;
	free_if_empty(account);
	mutex_unlock(&accounts_lock);
}
