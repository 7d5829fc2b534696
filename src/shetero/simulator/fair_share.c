/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/fair_share.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/alloc.h"

/* Slurm's default PriorityDecayHalfLife and PriorityCalcPeriod. */
#define HALF_LIFE (7 * 24 * 3600.0)
#define CALC_PERIOD 300.0

typedef struct {
	double usage; /* as of "counted_at" */
	double counted_at;
	double rate; /* of the user's running jobs */
	uint32_t rank;
} user_share_t;

struct fair_share {
	user_share_t *users;
	size_t count;
	double due;
};

fair_share_t *fair_share_create(size_t users, double now)
{
	fair_share_t *shares = ht_alloc(1, sizeof(*shares));

	*shares = (fair_share_t){ ht_alloc(users, sizeof(user_share_t)), users,
				  now };
	for (size_t i = 0; i < users; i++)
		shares->users[i].counted_at = now;
	return shares;
}

void fair_share_destroy(fair_share_t *shares)
{
	if (shares)
		free(shares->users);
	free(shares);
}

void fair_share_charge(fair_share_t *shares, uint32_t user, double rate,
		       double now)
{
	user_share_t *share = &shares->users[user];
	double kept = exp2((share->counted_at - now) / HALF_LIFE);

	share->usage = (share->usage * kept) +
		       (share->rate * (1 - kept) * HALF_LIFE / M_LN2);
	share->counted_at = now;
	share->rate += rate;
}

static int _by_usage(const void *left, const void *right)
{
	return HT_COMPARE((*(user_share_t *const *) left)->usage,
			  (*(user_share_t *const *) right)->usage);
}

bool fair_share_recalculate(fair_share_t *shares, double now)
{
	user_share_t **sorted;

	if (now < shares->due)
		return false;
	shares->due = now + CALC_PERIOD;
	sorted = ht_alloc(shares->count, sizeof(user_share_t *));
	for (uint32_t i = 0; i < shares->count; i++) {
		fair_share_charge(shares, i, 0, now);
		sorted[i] = &shares->users[i];
	}
	qsort(sorted, shares->count, sizeof(user_share_t *), _by_usage);
	for (uint32_t i = 0; i < shares->count; i++)
		sorted[i]->rank = (i && !_by_usage(&sorted[i - 1], &sorted[i]))
					  ? sorted[i - 1]->rank
					  : i;
	free(sorted);
	return true;
}

uint32_t fair_share_rank(const fair_share_t *shares, uint32_t user)
{
	return shares->users[user].rank;
}
