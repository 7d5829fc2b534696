/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the history's tables within their limits. */
#include "src/common/learn/tables.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

ht_history_t *ht_history_create(void)
{
	return ht_alloc(1, sizeof(ht_history_t));
}

static void _free_user(void *value)
{
	ht_user_t *user = value;

	ht_map_clear(&user->kinds, free);
	free(user);
}

void ht_history_destroy(ht_history_t *history)
{
	if (!history)
		return;
	ht_map_clear(&history->users, _free_user);
	ht_map_clear(&history->node_votes, free);
	free(history);
}

ht_kind_key_t ht_kind_key(const char *kind, bool gpu, uint32_t size)
{
	ht_kind_key_t key;

	snprintf(key.text, sizeof(key.text), "%c%u:%.*s", gpu ? 'g' : 'c', size,
		 HT_KIND_SIZE - 1, kind ? kind : "");
	ht_make_printable(key.text);
	return key;
}

ht_subject_t ht_kind_key_subject(const char *key)
{
	return (ht_subject_t){ .kind = strchr(key, ':') + 1,
			       .gpu = (*key == 'g') ? "gpu" : NULL,
			       .size = (uint32_t) strtoul(key + 1, NULL, 10) };
}

size_t ht_history_kinds(const ht_history_t *history, ht_subject_t **kinds)
{
	size_t count = 0;

	*kinds = NULL;
	HT_MAP_EACH(&history->users, each) {
		const ht_user_t *user = ht_map_value(each);

		HT_MAP_EACH(&user->kinds, entry) {
			ht_subject_t kind =
				ht_kind_key_subject(ht_map_key(entry));

			kind.uid = user->uid;
			HT_PUSH(*kinds, count, kind);
		}
	}
	return count;
}

const ht_profile_t *ht_user_find_kind(const ht_user_t *user,
				      const ht_subject_t *subject)
{
	ht_kind_key_t key =
		ht_kind_key(subject->kind, subject->gpu, subject->size);
	const ht_profile_t *profile =
		ht_map_get(&user->kinds, HT_TEXT_KEY(key.text));

	if (profile)
		return profile;
	key = ht_kind_key(subject->kind, subject->gpu, 0);
	return ht_map_get(&user->kinds, HT_TEXT_KEY(key.text));
}

void ht_user_size_kind(ht_user_t *user, const ht_subject_t *subject)
{
	ht_kind_key_t unsized = ht_kind_key(subject->kind, subject->gpu, 0),
		      key = ht_kind_key(subject->kind, subject->gpu,
					subject->size);
	ht_profile_t *profile;

	if (!ht_map_get(&user->kinds, HT_TEXT_KEY(key.text)) &&
	    (profile = ht_map_remove(&user->kinds, HT_TEXT_KEY(unsized.text))))
		ht_map_put(&user->kinds, HT_TEXT_KEY(key.text), profile);
}

ht_user_t *ht_history_touch_user(ht_history_t *history, uint32_t uid)
{
	ht_user_t *user = ht_map_remove(&history->users, HT_KEY(uid));

	if (ht_map_count(&history->users) == HT_HISTORY_MAX_USERS) {
		ht_user_t *idle = ht_map_value(history->users.head);

		history->kind_count -= ht_map_count(&idle->kinds);
		_free_user(ht_map_remove(&history->users, HT_KEY(idle->uid)));
	}
	if (!user) {
		user = ht_alloc(1, sizeof(*user));
		user->uid = uid;
	}
	ht_map_put(&history->users, HT_KEY(uid), user);
	return user;
}

static void _drop_oldest(ht_map_t *map)
{
	const char *key = ht_map_key(map->head);

	free(ht_map_remove(map, HT_TEXT_KEY(key)));
}

/*
 * The user who loses a kind when this one gains one; NULL if the table has
 * space. Others lose only what they hold above an equal part of a full table,
 * and only until this user has such a part too.
 */
static ht_user_t *_evicted_user(const ht_history_t *history, ht_user_t *user)
{
	size_t own = ht_map_count(&user->kinds);
	ht_user_t *largest = user;

	if (own == HT_HISTORY_MAX_USER_KINDS)
		return user;
	if (history->kind_count < HT_HISTORY_MAX_KINDS)
		return NULL;
	if (own >= HT_HISTORY_MAX_KINDS / ht_map_count(&history->users))
		return user;
	HT_MAP_EACH(&history->users, entry) {
		ht_user_t *other = ht_map_value(entry);

		if (ht_map_count(&other->kinds) > ht_map_count(&largest->kinds))
			largest = other;
	}
	return largest;
}

ht_profile_t *ht_history_touch_kind(ht_history_t *history, ht_user_t *user,
				    const ht_kind_key_t *key)
{
	ht_profile_t *profile =
		ht_map_remove(&user->kinds, HT_TEXT_KEY(key->text));

	if (!profile) {
		ht_user_t *evicted = _evicted_user(history, user);

		if (evicted)
			_drop_oldest(&evicted->kinds);
		else
			history->kind_count++;
		profile = ht_alloc(1, sizeof(*profile));
	}
	ht_map_put(&user->kinds, HT_TEXT_KEY(key->text), profile);
	return profile;
}

ht_node_votes_t *ht_history_touch_node(ht_history_t *history, const char *node)
{
	ht_node_votes_t *node_votes =
		ht_map_remove(&history->node_votes, HT_TEXT_KEY(node));

	if (ht_map_count(&history->node_votes) == HT_HISTORY_MAX_NODES)
		_drop_oldest(&history->node_votes);
	if (!node_votes)
		node_votes = ht_alloc(1, sizeof(*node_votes));
	ht_map_put(&history->node_votes, HT_TEXT_KEY(node), node_votes);
	return node_votes;
}
