/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which kind follows which in a pipeline. Each kind keeps one successor, the
 * one with the most work behind it, so a tail is the sum along a chain.
 */
#include "src/common/learn/tables.h"

#define LONGEST_CHAIN 64
/* A kind loses its successor after so many runs that it did not follow. */
#define MOST_UNFOLLOWED 200

/* The work of a kind and its successors; -1 if "avoided" is among them. */
static double _chain_work(const ht_user_t *user, const ht_kind_key_t *key,
			  double relative_input, const ht_profile_t *avoided)
{
	double work = 0;

	for (int i = 0; i < LONGEST_CHAIN; i++) {
		const ht_profile_t *profile =
			ht_map_get(&user->kinds, HT_TEXT_KEY(key->text));

		if (!profile)
			break;
		if (profile == avoided)
			return -1;
		/* One that never had a size may gather all the samples. */
		work += ht_profile_work(
			profile, profile->by_input.count ? relative_input : 0);
		key = &profile->successor;
	}
	return work;
}

void ht_history_observe_successor(ht_history_t *history,
				  const ht_kind_key_t *earlier,
				  const ht_subject_t *subject)
{
	const ht_user_t *user =
		ht_map_get(&history->users, HT_KEY(subject->uid));
	ht_profile_t *profile =
		user ? ht_map_get(&user->kinds, HT_TEXT_KEY(earlier->text))
		     : NULL;
	ht_kind_key_t key =
		ht_kind_key(subject->kind, subject->gpu, subject->size);
	double work;

	if (!profile || ht_kind_is_default(subject->kind))
		return;
	work = _chain_work(user, &key, 0, profile);
	if ((work < 0) ||
	    (work < _chain_work(user, &profile->successor, 0, profile)))
		return;
	profile->successor = key;
	profile->unfollowed = 0;
}

void ht_profile_age_successor(ht_profile_t *profile)
{
	if (*profile->successor.text &&
	    (++profile->unfollowed > MOST_UNFOLLOWED))
		*profile->successor.text = '\0';
}

double ht_history_tail(const ht_history_t *history, const ht_subject_t *subject,
		       double relative_input)
{
	const ht_user_t *user =
		ht_map_get(&history->users, HT_KEY(subject->uid));
	const ht_profile_t *profile =
		user ? ht_user_find_kind(user, subject) : NULL;

	return profile ? fmax(0, _chain_work(user, &profile->successor,
					     relative_input, profile))
		       : 0;
}
