/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/learn/timeouts.h"

#include <stdio.h>
#include <string.h>

static ht_timeout_t _entry_for(const ht_subject_t *subject, double factor)
{
	char text[sizeof(ht_kind_key_t) + 32];

	snprintf(text, sizeof(text), "%s %.3g",
		 ht_kind_key(subject->kind, subject->gpu, subject->size).text,
		 subject->hint);
	return (ht_timeout_t){ ht_name_digest(text),
			       (uint32_t) fmin(subject->limit, UINT32_MAX),
			       ht_log_pack(log(factor)) };
}

/* Its index, or -1. */
static int _find(const ht_user_t *user, const ht_subject_t *subject)
{
	ht_timeout_t wanted = user->timeout_count ? _entry_for(subject, 1)
						  : (ht_timeout_t){ 0 };
	int at = user->timeout_count - 1;

	while ((at >= 0) && ((user->timeouts[at].jobs != wanted.jobs) ||
			     (user->timeouts[at].limit != wanted.limit)))
		at--;
	return at;
}

static void _remove(ht_user_t *user, int at)
{
	memmove(&user->timeouts[at], &user->timeouts[at + 1],
		(--user->timeout_count - at) * sizeof(*user->timeouts));
}

void ht_timeouts_add(ht_user_t *user, const ht_subject_t *subject,
		     double factor)
{
	ht_timeout_t entry = _entry_for(subject, factor);
	int at = _find(user, subject);

	if (at >= 0)
		entry.factor = HT_MAX(entry.factor, user->timeouts[at].factor);
	if ((at >= 0) || (user->timeout_count == HT_MAX_TIMEOUTS))
		_remove(user, HT_MAX(at, 0));
	user->timeouts[user->timeout_count++] = entry;
}

void ht_timeouts_review(ht_user_t *user, const ht_subject_t *subject,
			double work)
{
	int at = _find(user, subject);

	if ((at >= 0) &&
	    (work <
	     subject->limit * exp(ht_log_unpack(user->timeouts[at].factor))))
		_remove(user, at);
}

ht_class_set_t ht_timeouts_classes(const ht_user_t *user,
				   const ht_cluster_t *cluster,
				   const ht_subject_t *subject)
{
	ht_class_set_t too_slow = 0, faster = 0;
	int at = _find(user, subject);

	for (int c = 0; (at >= 0) && (c < cluster->class_count); c++) {
		double factor =
			ht_class_factor(&cluster->classes[c], subject->gpu);

		if (factor > 0)
			*((ht_log_pack(log(factor)) > user->timeouts[at].factor)
				  ? &faster
				  : &too_slow) |= HT_CLASS_BIT(c);
	}
	return faster ? too_slow : 0;
}
