/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/cycle.h"

#include <math.h>

#include "src/plugins/adapter/apply.h"
#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/events.h"
#include "src/plugins/adapter/handoff.h"
#include "src/plugins/adapter/hooks.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/nodes.h"
#include "src/plugins/adapter/persistence.h"
#include "src/plugins/adapter/records.h"
#include "src/plugins/adapter/site.h"
#include "src/plugins/adapter/sweep.h"
#include "src/plugins/adapter/trace.h"
#include "src/plugins/adapter/variants.h"
#include "src/plugins/adapter/waits.h"
#include "src/plugins/adapter/wakeup.h"

#define SITE_CHECK_SECONDS 1.0
/*
 * Estimates of running jobs age, so a wait is reconsidered after so many polls.
 */
#define REPLAN_POLLS 2
/*
 * Between two holds of the locks in a long read, for Slurm's threads to get the
 * locks.
 */
#define READ_PAUSE_SECONDS 0.001

/* What was read from Slurm in one hold of its locks. */
typedef struct {
	event_t *events;
	handoff_t need;
	bool read_all;
	bool nodes_changed;
	bool cleared;
	bool probed;
	bool unwritten;
} news_t;

static struct {
	ht_engine_t *engine;
	ht_pass_summary_t summary;
	double poll_seconds;
	bool backlog;
	bool jobs_changed; /* since the last plan */
	bool more_to_read;
	double plan_due; /* even if there is more to read by then */
	bool site_suspect;
	double site_checked;
	time_t site_checked_second;
} cycle;

static void _tell_engine(event_t *events)
{
	cycle.jobs_changed |= !!events;
	for (event_t *event = events, *next; event; event = next) {
		next = event->next;
		if (cycle.engine && event->vanished)
			ht_engine_forget(cycle.engine, event->view.facts.id,
					 event->time);
		else if (cycle.engine)
			ht_engine_update(cycle.engine, &event->view,
					 event->time);
		event_free(event);
	}
}

/* The advice names classes and nodes by the old site's indices. */
static void _drop_advice(void)
{
	while (shared.waiters.count)
		wait_end(record_find(shared.waiters.ids[0]));
	for (size_t i = 0; i < shared.record_ids.count; i++) {
		record_t *record = record_find(shared.record_ids.ids[i]);

		if (record->state == RECORD_ADVISED)
			record_enter(record, RECORD_NEW);
	}
	FREE_NULL_BITMAP(shared.full_nodes);
}

static void _log_site(const site_copy_t *site, const site_copy_t *old)
{
	if (!old || (old->settings.mode != site->settings.mode) ||
	    (old->cluster.class_count != site->cluster.class_count))
		info("hetero: version " PACKAGE_VERSION
		     ", mode %s, %d node classes, H = %.3g",
		     ht_mode_name(site->settings.mode),
		     site->cluster.class_count,
		     ht_cluster_heterogeneity(&site->cluster));
	if (site->unordered && (site->settings.mode != HT_MODE_OFF) &&
	    (!old || (old->unordered != site->unordered)))
		info("hetero: with %s, the order of the queue is left to Slurm",
		     site->unordered);
}

static void _replace_site(site_copy_t *site)
{
	site_copy_t *old = shared.site;
	bool off = (site->settings.mode == HT_MODE_OFF);
	event_t *events;

	if (!off && !persistence_history())
		persistence_open(site);
	lock_hold_begin();
	if (old) {
		events_read_ended();
		_drop_advice();
	}
	events = events_take();
	shared.site = site;
	if (!cycle.engine)
		shared.watching_since = clock_now();
	sweep_restart();
	lock_hold_end();

	_tell_engine(events);
	if (cycle.engine && off) {
		persistence_save(cycle.engine, old, clock_now(), true);
		ht_engine_destroy(cycle.engine);
		cycle.engine = NULL;
	} else if (cycle.engine) {
		ht_engine_configure(cycle.engine, &site->view, clock_now());
	} else if (!off) {
		cycle.engine =
			ht_engine_create(&site->view, persistence_history(),
					 &persistence_listener, clock_now());
	}
	if (off)
		persistence_close();
	persistence_configure(site);
	nodes_forget();
	_log_site(site, old);
	site_destroy(old);
}

static bool _site_has_changed(double now)
{
	bool changed = false;

	lock_hold_begin();
	if (!job_list || !part_list || !avail_node_bitmap) {
		/* slurmctld has yet to load its state. */
	} else if (cycle.site_suspect ||
		   (last_node_update >= cycle.site_checked_second) ||
		   (time(NULL) < cycle.site_checked_second)) {
		changed = !shared.site ||
			  (site_fingerprint() != shared.site->fingerprint);
		cycle.site_checked_second = time(NULL);
		cycle.site_suspect = changed;
	}
	lock_hold_end();
	cycle.site_checked = now;
	return changed;
}

static void _follow_site(double now)
{
	site_copy_t *site;

	if ((cycle.site_suspect ||
	     (now >= cycle.site_checked + SITE_CHECK_SECONDS)) &&
	    _site_has_changed(now) && (site = site_read())) {
		_replace_site(site);
		cycle.site_suspect = false;
	}
}

static news_t _read_news(bool everything, double *look_again)
{
	news_t news = { 0 };

	lock_hold_begin();
	news.need.refused_waiter = shared.refused_waiter;
	news.need.refused_for_partition = shared.refused_for_partition;
	shared.refused_waiter = shared.refused_for_partition = false;
	news.read_all = sweep_continue(everything || news.need.refused_waiter);
	news.nodes_changed = nodes_copy_states();
	news.cleared = handoff_check_completing(clock_now(), look_again);
	news.probed = shared.probes.count;
	news.unwritten = shared.unwritten.count;
	news.events = events_take();
	lock_hold_end();
	cycle.more_to_read = !news.read_all;
	return news;
}

static void _replan(double now)
{
	ht_engine_set_latency(cycle.engine, handoff_latency());
	cycle.summary = ht_engine_plan(cycle.engine, now);
	if (variants_switch(cycle.engine, now)) {
		event_t *events;

		lock_hold_begin();
		events = events_take();
		lock_hold_end();
		_tell_engine(events);
		cycle.summary = ht_engine_plan(cycle.engine, now);
	}
	if (cycle.summary.waiters)
		cycle.summary.next_plan =
			fmin(cycle.summary.next_plan,
			     now + (REPLAN_POLLS * cycle.poll_seconds));
}

static void _plan(const news_t *news, double *look_again)
{
	double now = clock_now();
	bool changed = cycle.jobs_changed || news->nodes_changed ||
		       news->need.refused_waiter ||
		       (now >= cycle.summary.next_plan);
	handoff_t need = news->need;

	if (news->nodes_changed)
		nodes_tell_engine(cycle.engine, shared.site);
	if (changed)
		_replan(now);
	if (changed || cycle.backlog || news->unwritten)
		cycle.backlog =
			!apply_changes(cycle.engine, now, &need.could_start);
	if (waits_review(cycle.engine)) {
		need.could_start = true;
		cycle.summary.next_plan = now;
	}

	/* Slurm does not try an srun at once while a waiter is ahead of it. */
	need.could_start |= cycle.summary.startable &&
			    (news->cleared ||
			     (cycle.jobs_changed && cycle.summary.waiters));
	cycle.jobs_changed = false;
	if (handoff_update(&need, now, look_again) && news->cleared)
		persistence_count("handoff");
	*look_again = fmin(
		*look_again,
		fmin(cycle.summary.next_plan,
		     persistence_save(cycle.engine, shared.site, now, false)));
}

/*
 * A plan costs as much as many holds of the locks, so a long read does not get
 * one after each hold.
 */
static bool _only_read_on(int reasons)
{
	event_t *events;

	if (!cycle.more_to_read)
		return false;
	lock_hold_begin();
	cycle.more_to_read = !sweep_continue(false);
	events = events_take();
	lock_hold_end();
	_tell_engine(events);
	return cycle.more_to_read && !(reasons & (WAKE_NOW | WAKE_SITE)) &&
	       (clock_now() < cycle.plan_due);
}

double cycle_run(int reasons, double poll_seconds)
{
	double look_again = clock_now() + poll_seconds;
	bool site_changed = reasons & WAKE_SITE;
	news_t news;

	cycle.poll_seconds = poll_seconds;
	if (_only_read_on(reasons))
		return clock_now() + READ_PAUSE_SECONDS;
	cycle.site_suspect |= site_changed || !shared.site;
	_follow_site(clock_now());
	if (!shared.site)
		return look_again;
	news = _read_news(site_changed, &look_again);
	_tell_engine(news.events);
	if (cycle.engine)
		_plan(&news, &look_again);
	if (shared.site->settings.debug)
		trace_flush();
	if (news.probed) {
		char *status = persistence_status(shared.site);

		apply_status(status);
		free(status);
	}
	cycle.plan_due = look_again;
	return (!news.read_all || (cycle.engine && cycle.backlog)) ? clock_now()
								   : look_again;
}

/* Gives back Slurm's own priorities. The hooks are detached by now. */
static void _withdraw(void)
{
	for (bool read_all = false; !read_all;) {
		lock_hold_begin();
		read_all = sweep_continue(false);
		lock_hold_end();
	}
	for (size_t next = 0; next < shared.record_ids.count;) {
		lock_hold_begin();
		do {
			uint32_t id = shared.record_ids.ids[next++];
			job_record_t *job = find_job_record(id);

			if (job && job->details)
				apply_withdraw(job, record_find(id), true);
			else
				wait_end(record_find(id));
		} while ((next < shared.record_ids.count) &&
			 !lock_hold_is_over());
		lock_hold_end();
	}
	schedule_job_save();
}

void cycle_finish(void)
{
	if (shared.site)
		_withdraw();
	_tell_engine(events_take());
	if (cycle.engine)
		persistence_save(cycle.engine, shared.site, clock_now(), true);
	ht_engine_destroy(cycle.engine);
	persistence_close();
	trace_flush();
	hooks_forget();
	sweep_stop();
	nodes_forget();
	records_free();
	memset(&cycle, 0, sizeof(cycle));
}
