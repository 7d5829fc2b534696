/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chains each user's live jobs of one name, oldest first, for "singleton". */
#include <stdio.h>

#include "src/common/policy/state.h"

typedef struct {
	char text[320];
} name_key_t;

static name_key_t _key(const job_t *job)
{
	name_key_t key;

	snprintf(key.text, sizeof(key.text), "%x %s", job->facts.uid,
		 job->name);
	return key;
}

void namesakes_add(ht_engine_t *engine, job_t *job)
{
	name_key_t key = _key(job);
	job_t *latest =
		ht_map_get(&engine->latest_namesakes, HT_TEXT_KEY(key.text));

	job->earlier_namesake = latest;
	if (latest)
		latest->later_namesake = job;
	ht_map_put(&engine->latest_namesakes, HT_TEXT_KEY(key.text), job);
}

void namesakes_remove(ht_engine_t *engine, job_t *job)
{
	job_t *earlier = job->earlier_namesake, *later = job->later_namesake;
	name_key_t key = _key(job);

	if (earlier)
		earlier->later_namesake = later;
	if (later)
		later->earlier_namesake = earlier;
	else if (earlier)
		ht_map_put(&engine->latest_namesakes, HT_TEXT_KEY(key.text),
			   earlier);
	else
		ht_map_remove(&engine->latest_namesakes, HT_TEXT_KEY(key.text));
	job->earlier_namesake = job->later_namesake = NULL;
}
