/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/persistence.h"

#include <math.h>

#include "src/common/base/store.h"
#include "src/common/stats/export.h"
#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/log.h"

#define MAX_DRIFTS 16

static struct {
	ht_writer_t *writer; /* the history's; the statistics have their own */
	ht_export_t *export;
	ht_history_t *history;
	ht_store_t history_store;
	char *history_path;
	bool history_changed;
	double saved_at;
} kept;

void persistence_open(const site_copy_t *site)
{
	char *totals_path = ht_format("%s/hetero_totals.json", site->state_dir);

	kept.history_path = ht_format("%s/" HT_HISTORY_FILE, site->state_dir);
	kept.history_store = ht_history_store;
	kept.history_store.path = kept.history_path;
	if ((kept.writer = ht_writer_start(&log_once))) {
		kept.history = ht_store_load(&kept.history_store, kept.writer,
					     &log_once);
		kept.export =
			ht_export_open(totals_path, kept.writer, &log_once);
	} else {
		ht_problem(&log_once, "cannot start a thread, so no statistics "
				      "or run times are loaded or saved");
	}
	if (!kept.history)
		kept.history = ht_history_create();
	kept.saved_at = clock_now();
	free(totals_path);
}

void persistence_configure(const site_copy_t *site)
{
	const ht_settings_t *settings = &site->settings;
	char *fallback = ht_format("%s/hetero", site->state_dir);

	if (kept.export)
		ht_export_configure(
			kept.export,
			&(ht_export_options_t){
				.directory = settings->stats_dir
						     ? settings->stats_dir
						     : fallback,
				.mode = ht_mode_name(settings->mode),
				.private_data = site->private_data,
				.per_user_metrics = settings->stats_users,
			});
	free(fallback);
}

ht_history_t *persistence_history(void)
{
	return kept.history;
}

/* Records carry the system's time, so that they can be set beside sacct's. */
static void _job_ended(void *context, const ht_job_record_t *job)
{
	ht_job_record_t record = *job;
	double jump = clock_jump();

	(void) context;
	record.submit += jump;
	record.eligible += jump;
	record.start += jump;
	record.end += jump;
	kept.history_changed = true;
	if (kept.export)
		ht_export_job(kept.export, &record);
}

static void _workflow_ended(void *context, const ht_workflow_record_t *workflow)
{
	ht_workflow_record_t record = *workflow;
	double jump = clock_jump();

	(void) context;
	record.submit += jump;
	record.start += jump;
	record.end += jump;
	if (kept.export)
		ht_export_workflow(kept.export, &record);
}

static void _decided(void *context, const char *decision)
{
	(void) context;
	persistence_count(decision);
}

const ht_listener_t persistence_listener = { NULL, _job_ended, _workflow_ended,
					     _decided, &log_once };

void persistence_count(const char *decision)
{
	if (kept.export)
		ht_export_decisions(kept.export, decision, 1);
}

void persistence_count_lock_time(double seconds)
{
	if (kept.export)
		ht_export_lock_time(kept.export, seconds);
}

double persistence_save(ht_engine_t *engine, const site_copy_t *site,
			double now, bool final)
{
	double *busy;

	if (!final && (now < kept.saved_at + site->settings.stats_period))
		return kept.saved_at + site->settings.stats_period;
	if (final)
		ht_engine_end_idle_runs(engine, now);
	if (kept.export) {
		busy = ht_alloc(site->cluster.node_count, sizeof(*busy));
		ht_engine_take_usage(engine, now, busy);
		ht_export_usage(kept.export, &site->cluster, busy,
				now - kept.saved_at);
		free(busy);
		ht_export_flush(kept.export, &site->cluster,
				now + clock_jump());
		if (kept.history_changed)
			ht_store_save(&kept.history_store, kept.writer,
				      ht_history_to_json(kept.history));
	}
	kept.history_changed = false;
	kept.saved_at = now;
	return now + site->settings.stats_period;
}

char *persistence_status(const site_copy_t *site)
{
	char *status = ht_format(HT_STATUS_PREFIX "version=" PACKAGE_VERSION
						  " mode=%s%s%s",
				 ht_mode_name(site->settings.mode),
				 site->unordered ? " unordered=" : "",
				 site->unordered ? site->unordered : "");
	ht_drift_t drifts[MAX_DRIFTS];
	size_t count = kept.history
			       ? ht_history_drift(kept.history, &site->cluster,
						  drifts, MAX_DRIFTS)
			       : 0;

	for (size_t i = 0; i < count; i++) {
		char *longer =
			ht_format("%s drift=%s:%.3g:%u", status,
				  site->cluster.nodes[drifts[i].node].name,
				  drifts[i].ratio, drifts[i].samples);

		free(status);
		status = longer;
	}
	return status;
}

void persistence_close(void)
{
	if (kept.export)
		ht_export_close(kept.export);
	if (kept.writer)
		ht_writer_stop(kept.writer);
	if (kept.history)
		ht_history_destroy(kept.history);
	free(kept.history_path);
	memset(&kept, 0, sizeof(kept));
}
