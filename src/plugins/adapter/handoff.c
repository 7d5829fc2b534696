/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks Slurm for a scheduling pass as soon as one would start something. */
#include "src/plugins/adapter/adapter.h"

#include <math.h>

#include "src/plugins/adapter/budget.h"

#define FIRST_LOOK 0.002
/* After so long it is an epilog that runs, and Slurm schedules when that ends.
 */
#define MAX_COMPLETING_SECONDS 5.0
#define MAX_WATCHED 256
#define PIN_SECONDS 0.05
/* The hooks' trust in the advice, should the worker stall. */
#define ADVICE_SECONDS 10.0

static double completing_since;
static double requested_at;
static uint32_t passes_at_request;
static bool pass_is_due;

/*
 * Each pass reads the whole queue under Slurm's locks, so on a long queue the
 * passes that hetero asks for are rationed, and Slurm's own timer does the
 * rest.
 */
static struct {
	budget_t budget;
	double counted_at;
	double wait; /* until another pass can be afforded */
	bool unpaid; /* the pass that was last asked for */
	bool wanted; /* a pass that could not be afforded */
	uint32_t passes_when_wanted;
} ration = { .budget = { .share = 0.02, .burst = 0.1 } };

static void _count_passes(double now)
{
	uint32_t passes = slurmctld_diag_stats.schedule_cycle_counter;
	double cost = slurmctld_diag_stats.schedule_cycle_last / 1e6;

	budget_earn(&ration.budget, now - ration.counted_at);
	ration.counted_at = now;
	if (ration.unpaid && (passes != passes_at_request)) {
		ration.budget.credit -= fmin(cost, ration.budget.burst);
		ration.unpaid = false;
	}
	ration.wanted &= (passes == ration.passes_when_wanted);
	ration.wait = budget_wait(&ration.budget, cost);
}

static bool _site_allows(void)
{
	const ht_settings_t *settings = &shared.site->settings;
	int threads;

	if (!adapter_acts() || !settings->handoff || settings->defer ||
	    slurmctld_config.scheduling_disabled)
		return false;
	if (!settings->max_rpc_count)
		return true;
	pthread_mutex_lock(&slurmctld_config.thread_count_lock);
	threads = slurmctld_config.server_thread_count;
	pthread_mutex_unlock(&slurmctld_config.thread_count_lock);
	return threads < (int) settings->max_rpc_count;
}

bool handoff_is_allowed(void)
{
	return (ration.wait <= 0) && _site_allows();
}

/* Until a job stops completing, Slurm frees neither its nodes nor its children.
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

bool handoff_update(const handoff_t *need, double now, double *look_again)
{
	bool allowed, ask, acts;

	slice_begin();
	acts = adapter_acts();
	_count_passes(now);
	allowed = handoff_is_allowed();
	ration.wanted |= need->could_start || need->must_unblock;
	ration.passes_when_wanted = slurmctld_diag_stats.schedule_cycle_counter;
	ask = allowed && ration.wanted;
	ration.wanted &= !ask && _site_allows();
	if (ration.wanted)
		*look_again = fmin(*look_again, now + ration.wait);
	if (ask) {
		ration.unpaid = true;
		requested_at = now;
		passes_at_request = slurmctld_diag_stats.schedule_cycle_counter;
		pass_is_due = true;
	} else if ((slurmctld_diag_stats.schedule_cycle_counter !=
		    passes_at_request) &&
		   (now >= requested_at + PIN_SECONDS)) {
		pass_is_due = false;
	}
	/* Where passes are not hetero's to ask for, any of Slurm's needs the
	 * pins. */
	pins_set(acts && (pass_is_due || !allowed));
	if (shared.waiters.count)
		*look_again =
			fmin(*look_again,
			     now + (pass_is_due ? fmax(PIN_SECONDS,
						       (now - requested_at) / 2)
						: 1));
	if (shared.vetoes.count)
		*look_again = now;
	shared.advice_expires = now + ADVICE_SECONDS;
	shared.caught_up = need->caught_up;
	if (need->must_unblock)
		shared.refused = false;
	slice_end();

	if (ask)
		schedule(false);
	else if (acts &&
		 (need->must_unblock || (need->could_start && ration.wanted)))
		queue_job_scheduler();
	return ask;
}
