/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/handoff.h"

#include <math.h>
#include <unistd.h>

#include "src/plugins/adapter/budget.h"
#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/pins.h"

#define FIRST_LOOK 0.002
/*
 * After so long it is an epilog that runs, and Slurm schedules when that ends.
 */
#define MAX_COMPLETING_SECONDS 5.0
#define MAX_WATCHED 256
/*
 * Pins stay no longer than this, should the pass that was asked for not come.
 */
#define PIN_SECONDS 0.2
#define PIN_POLL_MICROSECONDS 500
#define MAX_SCHED_MIN_INTERVAL 0.1
/*
 * Without passes of its own, a wait costs up to a backfill interval twice over.
 */
#define GAIN_IN_BACKFILL_INTERVALS 10
/* A job with a begin time is planned so many seconds ahead of it. */
#define LEAD_SECONDS 2.0
/* The hooks' trust in the advice, should the worker stall. */
#define ADVICE_SECONDS 10.0

static double completing_since;
static uint32_t passes_at_request;

/*
 * Each pass reads the whole queue under Slurm's locks, so on a long queue the
 * passes that hetero asks for are rationed, and Slurm's own timer does the
 * rest.
 */
static struct {
	budget_t budget;
	double counted_at;
	double costs[3]; /* of the latest passes that were seen */
	uint32_t passes_seen;
	double wait; /* until another pass can be afforded */
	bool unpaid; /* the pass that was last asked for */
	bool wanted; /* a pass that could not be afforded */
	uint32_t passes_when_wanted;
} ration = { .budget = { .share = 0.02, .burst = 0.1 } };

static void _count_passes(double now)
{
	uint32_t passes = slurmctld_diag_stats.schedule_cycle_counter;
	double cost = slurmctld_diag_stats.schedule_cycle_last / 1e6,
	       *costs = ration.costs;

	budget_earn(&ration.budget, now - ration.counted_at);
	ration.counted_at = now;
	if (ration.unpaid && (passes != passes_at_request)) {
		ration.budget.credit -= fmin(cost, ration.budget.burst);
		ration.unpaid = false;
	}
	ration.wanted &= (passes == ration.passes_when_wanted);
	if (passes != ration.passes_seen) {
		memmove(costs + 1, costs,
			sizeof(ration.costs) - sizeof(*costs));
		costs[0] = cost;
		ration.passes_seen = passes;
	}
	/* One pass that started many jobs says little of the next. */
	ration.wait = budget_wait(&ration.budget,
				  fmin(costs[0], fmin(costs[1], costs[2])));
}

static bool _site_allows(void)
{
	const ht_settings_t *settings = &shared.site->settings;
	int threads;

	if (!adapter_acts() || !settings->handoff || settings->defer ||
	    settings->main_scheduler_off ||
	    slurmctld_config.scheduling_disabled)
		return false;
	if (!settings->max_rpc_count)
		return true;
	pthread_mutex_lock(&slurmctld_config.thread_count_lock);
	threads = slurmctld_config.server_thread_count;
	pthread_mutex_unlock(&slurmctld_config.thread_count_lock);
	return threads < (int) settings->max_rpc_count;
}

/* Whether hetero can have a pass soon enough to set pins for it. */
static bool _can_pin(void)
{
	const ht_settings_t *settings = &shared.site->settings;

	return settings->handoff && !settings->defer &&
	       !settings->main_scheduler_off &&
	       (settings->sched_min_interval <= MAX_SCHED_MIN_INTERVAL) &&
	       isfinite(ration.wait);
}

ht_latency_t handoff_latency(void)
{
	return (ht_latency_t){
		_can_pin() ? 0
			   : (GAIN_IN_BACKFILL_INTERVALS *
			      shared.site->settings.backfill_interval),
		LEAD_SECONDS
	};
}

/*
 * Until a job stops completing, Slurm frees neither its nodes nor its children.
 */
bool handoff_check_completing(double now, double *look_again)
{
	ids_t *watched = &shared.completing;
	size_t kept = 0;
	bool cleared = false;

	for (size_t i = 0; i < watched->count; i++) {
		const job_record_t *job =
			(kept < MAX_WATCHED) ? find_job_record(watched->ids[i])
					     : NULL;

		if (job && IS_JOB_COMPLETING(job))
			watched->ids[kept++] = watched->ids[i];
		else
			cleared = true;
	}
	if (cleared || shared.job_has_ended)
		completing_since = now;
	shared.job_has_ended = false;
	watched->count =
		(now - completing_since < MAX_COMPLETING_SECONDS) ? kept : 0;
	if (watched->count)
		*look_again = fmin(
			*look_again,
			now + fmax(FIRST_LOOK, (now - completing_since) / 4));
	return cleared;
}

/* Slurm counts a pass after it has let go of the locks. */
static void _await_pass(void)
{
	double until = clock_now() + PIN_SECONDS +
		       shared.site->settings.sched_min_interval;

	while ((__atomic_load_n(&slurmctld_diag_stats.schedule_cycle_counter,
				__ATOMIC_RELAXED) == passes_at_request) &&
	       (clock_now() < until))
		usleep(PIN_POLL_MICROSECONDS);
}

bool handoff_update(const handoff_t *need, double now, double *look_again)
{
	bool needed, ask, pinned = false;

	lock_hold_begin();
	_count_passes(now);
	/*
	 * An unpinned waiter would be refused in the next pass just the same.
	 */
	needed = need->could_start || need->refused_for_partition ||
		 (need->refused_waiter && _can_pin());
	ration.wanted = (ration.wanted || needed) && _site_allows();
	ration.passes_when_wanted = slurmctld_diag_stats.schedule_cycle_counter;
	ask = ration.wanted && (ration.wait <= 0);
	if (ask) {
		ration.wanted = false;
		ration.unpaid = true;
		passes_at_request = slurmctld_diag_stats.schedule_cycle_counter;
		pinned = _can_pin() && pins_set();
	} else if (ration.wanted) {
		*look_again = fmin(*look_again, now + ration.wait);
	}
	shared.advice_expires = now + ADVICE_SECONDS;
	lock_hold_end();

	if (ask)
		schedule(false);
	else if (need->refused_for_partition ||
		 (need->could_start && ration.wanted))
		queue_job_scheduler();
	if (pinned) {
		_await_pass();
		lock_hold_begin();
		pins_remove();
		lock_hold_end();
	}
	return ask;
}
