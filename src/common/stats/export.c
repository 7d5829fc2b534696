/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/stats/export.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/store.h"
#include "src/common/stats/journal.h"
#include "src/common/stats/tally.h"

#define TOTALS_FORMAT "hetero-totals"
#define TOTALS_VERSION 1
#define MAX_USERS 500
#define ROTATE_BYTES (64 << 20)
/* A busy period's lines go to the writer in pieces of this size. */
#define BATCH_BYTES (256 << 10)
#define PUBLIC_MODE 0644
#define PRIVATE_MODE 0600

typedef struct {
	ht_tally_t *tally;
	double since; /* NAN before the first flush */
} stored_totals_t;

struct ht_export {
	ht_writer_t *writer; /* NULL until it is configured */
	ht_problems_t problems;
	char *state_path;
	ht_store_t store;
	stored_totals_t totals;
	double sampled; /* seconds of node use since the export was opened */

	char *directory; /* NULL until it is configured */
	char *mode;
	bool private_data;
	bool users_withheld;

	char *lines;
	size_t lines_length;
};

static void *_decode_totals(const json_object *json, ht_error_t *error)
{
	ht_tally_t *tally = ht_tally_decode(json, error);
	stored_totals_t *totals;

	if (!tally)
		return NULL;
	totals = ht_alloc(1, sizeof(*totals));
	*totals = (stored_totals_t){ tally,
				     ht_json_get_number(json, "since", NAN) };
	return totals;
}

ht_export_t *ht_export_open(const char *state_path, ht_writer_t *reader,
			    const ht_problems_t *problems)
{
	ht_export_t *export = ht_alloc(1, sizeof(*export));
	stored_totals_t *stored;

	if (problems)
		export->problems = *problems;
	export->state_path = ht_strdup(state_path);
	export->store = (ht_store_t){ .path = export->state_path,
				      .format = TOTALS_FORMAT,
				      .version = TOTALS_VERSION,
				      .decode = _decode_totals };
	stored = ht_store_load(&export->store, reader, problems);
	export->totals =
		stored ? *stored : (stored_totals_t){ ht_tally_create(), NAN };
	free(stored);
	return export;
}

void ht_export_close(ht_export_t *export)
{
	if (!export)
		return;
	ht_writer_stop(export->writer);
	ht_tally_free(export->totals.tally);
	free(export->state_path);
	free(export->directory);
	free(export->mode);
	free(export->lines);
	free(export);
}

/* A new directory gets a new writer, since the old one may hang. */
static void _set_directory(ht_export_t *export, const char *directory)
{
	if (export->directory && !strcmp(export->directory, directory))
		return;
	ht_writer_stop(export->writer);
	if (!(export->writer = ht_writer_start(&export->problems)))
		ht_problem(&export->problems,
			   "cannot start a thread, so no statistics are saved");
	free(export->directory);
	export->directory = ht_strdup(directory);
}

void ht_export_configure(ht_export_t *export,
			 const ht_export_options_t *options)
{
	/* The node exporter has to read the metrics, so they stay public. */
	bool withheld = options->per_user_metrics && options->private_data;
	bool users = options->per_user_metrics && !withheld;

	if (withheld && !export->users_withheld)
		ht_problem(&export->problems,
			   "hetero_stats_users has no effect with PrivateData");
	export->users_withheld = withheld;
	ht_tally_count_users(export->totals.tally, users ? MAX_USERS : 0);
	_set_directory(export, options->directory);
	free(export->mode);
	export->mode = ht_strdup(options->mode);
	export->private_data = options->private_data;
}

static char *_path(const ht_export_t *export, const char *name)
{
	return ht_format("%s/%s", export->directory, name);
}

static void _queue_lines(ht_export_t *export)
{
	char *path = _path(export, HT_JOURNAL_FILE);

	ht_writer_append(export->writer, path,
			 export->lines ? export->lines : ht_strdup(""),
			 export->private_data ? PRIVATE_MODE : PUBLIC_MODE,
			 ROTATE_BYTES, HT_JOURNAL_KEEP);
	export->lines = NULL;
	export->lines_length = 0;
	free(path);
}

static void _add_line(ht_export_t *export, char *line)
{
	size_t length = strlen(line);

	if (export->lines_length < BATCH_BYTES) {
		export->lines =
			ht_realloc(export->lines,
				   HT_MAX(export->lines_length + length + 1,
					  2 * BATCH_BYTES),
				   1);
		memcpy(export->lines + export->lines_length, line, length + 1);
		export->lines_length += length;
	}
	free(line);
	if (export->directory && (export->lines_length >= BATCH_BYTES))
		_queue_lines(export);
}

void ht_export_job(ht_export_t *export, const ht_job_record_t *job)
{
	ht_tally_job(export->totals.tally, job);
	_add_line(export, ht_journal_job_line(job));
}

void ht_export_workflow(ht_export_t *export,
			const ht_workflow_record_t *workflow)
{
	ht_tally_workflow(export->totals.tally, workflow);
	_add_line(export, ht_journal_workflow_line(workflow));
}

void ht_export_decisions(ht_export_t *export, const char *decision,
			 uint64_t count)
{
	ht_tally_decisions(export->totals.tally, export->mode, decision, count);
}

void ht_export_lock_time(ht_export_t *export, double seconds)
{
	ht_tally_lock_time(export->totals.tally, export->mode, seconds);
}

void ht_export_usage(ht_export_t *export, const ht_cluster_t *cluster,
		     const double *busy, double seconds)
{
	export->sampled += seconds;
	ht_tally_usage(export->totals.tally, export->mode, cluster, busy,
		       seconds);
}

static void _publish(const ht_export_t *export, const char *name, char *text)
{
	char *path = _path(export, name);

	if (text)
		ht_writer_replace(export->writer, path, text, PUBLIC_MODE);
	free(path);
}

void ht_export_flush(ht_export_t *export, const ht_cluster_t *cluster,
		     double now)
{
	stored_totals_t *totals = &export->totals;
	json_object *json;

	if (!export->directory)
		return;
	if (isnan(totals->since))
		totals->since = now - export->sampled;
	ht_tally_cluster(totals->tally, cluster);

	/* Save the totals first, so a crash cannot lower a published count. */
	json = ht_tally_encode(totals->tally);
	ht_json_set_number(json, "since", totals->since);
	ht_store_save(&export->store, export->writer, json);
	_queue_lines(export);
	_publish(export, HT_METRICS_FILE,
		 ht_tally_metrics(totals->tally, export->mode, now));

	json = ht_tally_json(totals->tally);
	ht_json_set_text(json, "mode", export->mode);
	ht_json_set_number(json, "since", totals->since);
	ht_json_set_number(json, "until", now);
	_publish(export, HT_STATS_FILE,
		 ht_format("%s\n", ht_json_pretty(json)));
	json_object_put(json);
}
