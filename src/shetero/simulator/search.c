/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A local search: each round tries every other value of every key, in parallel,
 * and keeps the one change that helps most.
 */
#include "src/shetero/simulator/search.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/shetero/simulator/batch.h"

#define MAX_ROUNDS 6
#define MAX_VALUES 8
#define LEAST_PART 10
/* A smaller relative gain is treated as noise. */
#define LEAST_GAIN 0.01
/* Users with fewer submissions have noisy means, so they are pooled. */
#define LEAST_SUBMISSIONS 5

typedef enum {
	KEY_WAIT_GAIN,
	KEY_MAX_WAIT,
	KEY_ORDER,
	KEY_PLACE,
	KEY_ENERGY,
	KEY_QUEUE,
	KEY_COUNT
} setting_key_t;

static const struct {
	const char *key;
	const char *values[MAX_VALUES];
} choices[KEY_COUNT] = {
	{ "wait_gain", { "1", "1.2", "1.5", "2", "3", "5" } },
	{ "max_wait", { "60", "600", "3600", "14400", "86400" } },
	{ "order", { "hcmms", "heft", "stock" } },
	{ "place", { "finish", "fastest", "stock" } },
	{ "energy", { "0", "0.25", "0.5", "0.75", "1" } },
	{ "queue", { "stock", "work" } },
};

typedef struct {
	const char *values[KEY_COUNT]; /* NULL keeps the site's */
	policy_t policy;
	trace_part_t part;
	outcome_t outcome;
} trial_t;

typedef struct {
	const weight_search_t *search;
	size_t split;
	trial_t *trials;
} trial_batch_t;

static void _write_changes(const trial_t *trial, char *text, size_t size)
{
	*text = '\0';
	for (int k = 0; k < KEY_COUNT; k++)
		if (trial->values[k])
			snprintf(text + strlen(text), size - strlen(text),
				 "%shetero_%s=%s", *text ? "," : "",
				 choices[k].key, trial->values[k]);
}

static void _run_trial(void *context, size_t index)
{
	const trial_batch_t *batch = context;
	trial_t *trial = &batch->trials[index];
	replay_t replay = batch->search->replay;
	const char *own = site_value(replay.trace->site, "SchedulerParameters");
	char changes[256], *parameters;
	ht_settings_t settings;

	_write_changes(trial, changes, sizeof(changes));
	parameters = ht_format("%s,%s", own ? own : "", changes);
	ht_settings_parse(&settings, parameters, NULL);
	replay.settings = &settings;
	replay.policy = trial->policy;
	replay.first = (trial->part == PART_TUNED) ? 0 : batch->split;
	replay.end = (trial->part == PART_TUNED) ? batch->split : 0;
	trial->outcome = replay_run(&replay);
	ht_settings_free(&settings);
	free(parameters);
}

static void _run_batch(const weight_search_t *search, size_t split,
		       trial_t *trials, size_t count, const char *label)
{
	trial_batch_t batch = { search, split, trials };

	batch_run(&(replay_batch_t){ _run_trial, &batch, count, search->threads,
				     label });
}

static void _note_harm(score_t *score, const totals_t *own,
		       const totals_t *stock, uint32_t user)
{
	double harm = (stock->turnaround > 0)
			      ? (own->turnaround / stock->turnaround)
			      : 0;

	if (harm > score->harm) {
		score->harm = harm;
		score->worst_user = user;
	}
}

/* Frees the trial's outcome, unless it is the stock one. */
static score_t _score(const weight_search_t *search, trial_t *trial,
		      const trial_t *stock)
{
	const totals_t *all = &trial->outcome.all, *own = trial->outcome.users,
		       *base = stock->outcome.users;
	const double objectives[] = { all->turnaround / all->submissions,
				      all->wait / all->jobs, all->joules };
	score_t score = { .objective = objectives[search->objective],
			  .timeouts = all->timeouts };
	totals_t rare = { 0 }, rare_base = { 0 };

	for (uint32_t i = 0; i < search->replay.trace->user_count; i++) {
		if (base[i].submissions >= LEAST_SUBMISSIONS) {
			_note_harm(&score, &own[i], &base[i], i);
		} else {
			totals_add(&rare, &own[i]);
			totals_add(&rare_base, &base[i]);
		}
	}
	_note_harm(&score, &rare, &rare_base, UINT32_MAX);
	if (trial != stock)
		free(trial->outcome.users);
	return score;
}

/*
 * More timeouts never win, since a killed job only seems to end sooner. Then
 * harm above max_harm decides, and below it the objective.
 */
static bool _is_better(const weight_search_t *search, const score_t *a,
		       const score_t *b, const score_t *stock, double gain)
{
	if (a->timeouts > fmax(b->timeouts, stock->timeouts))
		return false;
	if (b->harm > search->max_harm)
		return (a->harm <= search->max_harm) ||
		       (a->harm < b->harm * (1 - gain));
	return (a->harm <= search->max_harm) &&
	       (a->objective < b->objective * (1 - gain));
}

static size_t _list_neighbours(const weight_search_t *search,
			       const trial_t *centre, trial_t *trials)
{
	size_t count = 0;

	for (int k = 0; k < KEY_COUNT; k++) {
		if (((k == KEY_QUEUE) && !search->may_reorder_users) ||
		    ((k == KEY_ENERGY) && !centre->outcome.all.joules))
			continue;
		for (const char *const *value = choices[k].values; *value;
		     value++) {
			if (*value == centre->values[k])
				continue;
			trials[count] = *centre;
			trials[count++].values[k] = *value;
		}
	}
	return count;
}

/* Moves "best" to its best neighbour, if that is clearly better. */
static bool _improve(const weight_search_t *search, const trial_t *stock,
		     trial_t *best, tuning_t *tuning)
{
	trial_t trials[KEY_COUNT * MAX_VALUES];
	size_t count = _list_neighbours(search, best, trials);
	const score_t before = tuning->best[PART_TUNED],
		      *base = &tuning->stock[PART_TUNED];
	bool moved = false;

	_run_batch(search, tuning->jobs[PART_TUNED], trials, count, "tuning");
	tuning->trials += count;
	for (size_t i = 0; i < count; i++) {
		score_t score = _score(search, &trials[i], stock);

		if (_is_better(search, &score, &before, base, LEAST_GAIN / 2) &&
		    _is_better(search, &score, &tuning->best[PART_TUNED], base,
			       0)) {
			tuning->best[PART_TUNED] = score;
			*best = trials[i];
			moved = true;
		}
	}
	return moved;
}

/* The first job of the held-out part. It begins a workflow, if it is in one. */
static size_t _split(const trace_t *trace, double held_out)
{
	size_t split = (size_t) ((double) trace->job_count * (1 - held_out));

	while ((split < trace->job_count) &&
	       (trace->jobs[split].workflow != split))
		split++;
	return split;
}

static void _climb(const weight_search_t *search, const trial_t *stock,
		   const trial_t *present, tuning_t *tuning)
{
	trial_t best = *present;

	for (int round = 0; (round < MAX_ROUNDS) &&
			    _improve(search, &stock[PART_TUNED], &best, tuning);
	     round++)
		;
	_write_changes(&best, tuning->changes, sizeof(tuning->changes));
	if (!*tuning->changes)
		return;
	best.part = PART_HELD_OUT;
	_run_batch(search, tuning->jobs[PART_TUNED], &best, 1, "checking");
	tuning->best[PART_HELD_OUT] =
		_score(search, &best, &stock[PART_HELD_OUT]);
	tuning->confirmed =
		(tuning->best[PART_TUNED].harm <= search->max_harm) &&
		(tuning->best[PART_HELD_OUT].harm <= search->max_harm) &&
		(_is_better(search, &tuning->best[PART_HELD_OUT],
			    &tuning->present[PART_HELD_OUT],
			    &tuning->stock[PART_HELD_OUT], LEAST_GAIN) ||
		 (tuning->present[PART_TUNED].harm > search->max_harm));
}

int search_run(const weight_search_t *search, tuning_t *tuning,
	       ht_error_t *error)
{
	const trace_t *trace = search->replay.trace;
	size_t split = _split(trace, search->held_out);
	trial_t trials[] = {
		{ .policy = POLICY_STOCK, .part = PART_TUNED },
		{ .policy = POLICY_STOCK, .part = PART_HELD_OUT },
		{ .policy = POLICY_HETERO, .part = PART_TUNED },
		{ .policy = POLICY_HETERO, .part = PART_HELD_OUT },
	}, *stock = trials, *present = trials + PART_COUNT;
	int status = 0;

	*tuning = (tuning_t){ .jobs = { split, trace->job_count - split } };
	if (HT_MIN(split, trace->job_count - split) < LEAST_PART)
		return HT_FAIL(
			error,
			"too few jobs: tuning and its check each need %d, "
			"in separate workflows",
			LEAST_PART);
	_run_batch(search, split, trials, HT_COUNT(trials), "baseline");
	for (int part = 0; part < PART_COUNT; part++) {
		tuning->stock[part] =
			_score(search, &stock[part], &stock[part]);
		tuning->present[part] = tuning->best[part] =
			_score(search, &present[part], &stock[part]);
	}
	if ((search->objective == OBJECTIVE_ENERGY) &&
	    !stock->outcome.all.joules)
		status = HT_FAIL(error, "energy needs watts: among the nodes' "
					"Features");
	else
		_climb(search, stock, present, tuning);
	for (int part = 0; part < PART_COUNT; part++)
		free(stock[part].outcome.users);
	return status;
}
