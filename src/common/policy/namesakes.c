/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>
#include <stdlib.h>

#include "src/common/policy/namesakes.h"

#define MAX_NAME 255

typedef struct {
	char text[MAX_NAME + 16];
} name_key_t;

/* Namesakes share one copy of their name. */
typedef struct {
	uint32_t holders;
	char text[];
} name_t;

static name_key_t _key(uint32_t uid, const char *name)
{
	name_key_t key;

	snprintf(key.text, sizeof(key.text), "%x %.*s", uid, MAX_NAME, name);
	return key;
}

static name_t *_name_of(char *text)
{
	return (name_t *) (text - offsetof(name_t, text));
}

char *namesakes_share_name(char *text)
{
	_name_of(text)->holders++;
	return text;
}

char *namesakes_name(const ht_engine_t *engine, uint32_t uid, const char *text)
{
	name_key_t key = _key(uid, text);
	const job_t *latest =
		ht_map_get(&engine->latest_namesakes, HT_TEXT_KEY(key.text));
	size_t length = strnlen(text, MAX_NAME);
	name_t *name;

	if (latest)
		return namesakes_share_name(latest->name);
	name = ht_alloc(1, sizeof(*name) + length + 1);
	name->holders = 1;
	return memcpy(name->text, text, length);
}

void namesakes_drop_name(char *text)
{
	if (text && !--_name_of(text)->holders)
		free(_name_of(text));
}

void namesakes_add(ht_engine_t *engine, job_t *job)
{
	name_key_t key = _key(job->facts.uid, job->name);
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
	name_key_t key = _key(job->facts.uid, job->name);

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
