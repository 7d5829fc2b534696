/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/record.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/common/base/store.h"
#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/source.h"

#define TOP_FOLDER ".shetero"
#define LIST_FILE "jobs.json"
#define MAX_LIST_BYTES ((size_t) 1 << 30)
#define MAX_FOLDER_NAME 240

static void *_keep(const json_object *json, ht_error_t *error)
{
	json_object *jobs = ht_json_member(json, "jobs", json_type_array);

	ht_error_set(error, "it has no list of jobs");
	return json_object_get(jobs);
}

static const ht_store_t store = { .format = "hetero-submission",
				  .version = 1,
				  .decode = _keep };

/* One name however the path is spelt, which outlasts a move of the project. */
static const char *_file_name(const workflow_t *workflow, pool_t *pool)
{
	const char *file = pool_take(pool, realpath(workflow->path, NULL)),
		   *here = pool_take(pool, getcwd(NULL, 0));
	size_t length = here ? strlen(here) : 0;

	if (!file)
		return workflow->name;
	return (length && !strncmp(file, here, length) && (file[length] == '/'))
		       ? (file + length + 1)
		       : file;
}

void record_init(submit_record_t *record, const workflow_t *workflow)
{
	const char *name = _file_name(workflow, &record->pool);
	draft_t draft;
	FILE *out = draft_open(&draft);
	size_t length;

	/* Different names stay different, and none is a pattern for glob(). */
	for (const char *at = name; *at; at++)
		fprintf(out,
			(isalnum((unsigned char) *at) || strchr("_-", *at) ||
			 ((*at == '.') && (at > name)))
				? "%c"
				: "%%%02X",
			(unsigned char) *at);
	name = pool_take(&record->pool, draft_close(&draft));
	if ((length = strlen(name)) > MAX_FOLDER_NAME)
		name += length - MAX_FOLDER_NAME;
	record->folder =
		pool_take(&record->pool, ht_format(TOP_FOLDER "/%s", name));
}

const char *record_make_folder(submit_record_t *record, ht_error_t *error)
{
	char *path = NULL;

	if ((mkdir(TOP_FOLDER, 0777) && (errno != EEXIST)) ||
	    (mkdir(record->folder, 0777) && (errno != EEXIST)) ||
	    access(record->folder, W_OK) ||
	    !(path = realpath(record->folder, NULL)))
		ht_error_set(error, "cannot write in the folder \"%s\": %s",
			     record->folder, strerror(errno));
	return pool_take(&record->pool, path);
}

void record_free(submit_record_t *record)
{
	free(record->jobs);
	ht_map_clear(&record->by_id, NULL);
	pool_free(&record->pool);
	*record = (submit_record_t){ 0 };
}

void record_add(submit_record_t *record, recorded_job_t job)
{
	recorded_job_t *added = pool_copy(&record->pool, &job, 1, sizeof(job));

	added->task = pool_text(&record->pool, job.task);
	added->marker = pool_text(&record->pool, job.marker);
	HT_PUSH(record->jobs, record->count, added);
	ht_map_put(&record->by_id, HT_KEY(job.id), added);
}

/* Ids come round again, and two clusters may share a directory. */
recorded_job_t *record_find(const submit_record_t *record,
			    const queued_job_t *job)
{
	uint32_t id = job_whole_id(job);
	recorded_job_t *found = ht_map_get(&record->by_id, HT_KEY(id));

	return (found && ((job->submit == found->submit) ||
			  (job->restarts && (job->submit > found->submit))))
		       ? found
		       : NULL;
}

static int _read_job(submit_record_t *record, const json_object *json,
		     ht_error_t *error)
{
	double id = ht_json_get_number(json, "id", 0),
	       array_tasks = ht_json_get_number(json, "array_tasks", 0);
	recorded_job_t job = { .task = ht_json_get_text(json, "task"),
			       .marker = ht_json_get_text(json, "marker"),
			       .submit = ht_json_get_number(json, "submit", 0),
			       .replaced = json_object_get_boolean(
				       ht_json_member(json, "replaced",
						      json_type_boolean)) };

	if ((id < 1) || (id > UINT32_MAX) || !job.task)
		return HT_FAIL(error, "no id, or no task");
	if ((array_tasks < 0) || (array_tasks > UINT32_MAX))
		return HT_FAIL(error, "a bad count of array tasks");
	if (job.marker &&
	    (!*job.marker || job.marker[strspn(job.marker, "0123456789-")]))
		return HT_FAIL(error, "a bad marker");
	job.id = (uint32_t) id;
	job.array_tasks = (uint32_t) array_tasks;
	record_add(record, job);
	return 0;
}

int record_parse(submit_record_t *record, const char *text, size_t length,
		 ht_error_t *error)
{
	json_object *jobs = ht_store_decode(&store, text, length, error);
	int status = jobs ? 0 : -1;

	for (size_t i = 0; !status && (i < json_object_array_length(jobs)); i++)
		if (_read_job(record, json_object_array_get_idx(jobs, i),
			      error))
			status = HT_FAIL(
				error,
				"it is damaged: item %zu of its jobs has %s",
				i + 1, error->text);
	json_object_put(jobs);
	return status;
}

int record_load(submit_record_t *record, ht_error_t *error)
{
	char *path = ht_format("%s/" LIST_FILE, record->folder);
	source_t source = { 0 };
	int status = 0;

	if (!access(path, F_OK) || (errno != ENOENT))
		status = source_read(&source, path, MAX_LIST_BYTES, error);
	if (source.text && !status &&
	    record_parse(record, source.text, source.size, error))
		status = HT_FAIL(error, "%s: %s", path, error->text);
	free(source.text);
	free(path);
	return status;
}

void record_load_by_job(submit_record_t *record, uint32_t id)
{
	glob_t folders = { 0 };

	glob(TOP_FOLDER "/*", GLOB_ONLYDIR, NULL, &folders);
	for (size_t i = 0; !record->count && (i < folders.gl_pathc); i++) {
		ht_error_t error;
		int status;

		record->folder = pool_text(&record->pool, folders.gl_pathv[i]);
		if ((status = record_load(record, &error)))
			cli_warn("%s", error.text);
		if (status || !ht_map_get(&record->by_id, HT_KEY(id)))
			record_free(record);
	}
	globfree(&folders);
}

static json_object *_job_json(const recorded_job_t *job)
{
	json_object *json = json_object_new_object();

	ht_json_set_integer(json, "id", job->id);
	ht_json_set_text(json, "task", job->task);
	ht_json_set_text(json, "marker", job->marker);
	ht_json_set_integer(json, "array_tasks", job->array_tasks);
	ht_json_set_number(json, "submit", job->submit);
	ht_json_set_bool(json, "replaced", job->replaced);
	return json;
}

/* The markers whose names begin so. */
static glob_t _markers(const submit_record_t *record, const char *start,
		       const char *then)
{
	char *pattern = ht_format("%s/%s%s*", record->folder, start, then);
	glob_t found = { 0 };

	glob(pattern, GLOB_NOSORT, NULL, &found);
	free(pattern);
	return found;
}

static void _remove_other_markers(const submit_record_t *record)
{
	glob_t found = _markers(record, "[0-9]", "");
	ht_map_t kept = { 0 };

	for (size_t i = 0; i < record->count; i++)
		if (record->jobs[i]->marker)
			ht_map_put(&kept, HT_TEXT_KEY(record->jobs[i]->marker),
				   record->jobs[i]);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = basename(found.gl_pathv[i]);

		if (!ht_map_get(&kept, name, strcspn(name, "_")))
			unlink(found.gl_pathv[i]);
	}
	ht_map_clear(&kept, NULL);
	globfree(&found);
}

/* Not ht_store_save(), which gives up on a slow disk and cannot fail. */
int record_save(const submit_record_t *record, ht_error_t *error)
{
	char *path = ht_format("%s/" LIST_FILE, record->folder),
	     *fresh = ht_format("%s.%d", path, getpid());
	json_object *json = json_object_new_object(), *jobs;
	FILE *file = fopen(fresh, "we");
	bool written;
	int status = 0;

	ht_store_label(&store, json);
	jobs = ht_json_add_array(json, "jobs");
	for (size_t i = 0; i < record->count; i++)
		json_object_array_add(jobs, _job_json(record->jobs[i]));
	written = file && (fprintf(file, "%s\n", ht_json_pretty(json)) > 0);
	if (!file || fclose(file) || !written || rename(fresh, path)) {
		status = HT_FAIL(error, "cannot write %s: %s", path,
				 strerror(errno));
		unlink(fresh);
	} else {
		_remove_other_markers(record);
	}
	json_object_put(json);
	free(fresh);
	free(path);
	return status;
}

static char *_marker_path(const submit_record_t *record,
			  const recorded_job_t *job, uint32_t index)
{
	return job->array_tasks
		       ? ht_format("%s/%s_%u", record->folder, job->marker,
				   index)
		       : ht_format("%s/%s", record->folder, job->marker);
}

void record_mark(const submit_record_t *record, const queued_job_t *job)
{
	const recorded_job_t *recorded = record_find(record, job);
	char *path;
	int fd;

	if (!recorded || !recorded->marker ||
	    (strcmp(job->state_name, "COMPLETED") != 0))
		return;
	path = _marker_path(record, recorded,
			    job->array_id ? job->indices[0] : 0);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd >= 0)
		close(fd);
	free(path);
}

bool record_is_marked(const submit_record_t *record, const recorded_job_t *job,
		      uint32_t index)
{
	bool marked;

	if (job->array_tasks && (index == RECORD_WHOLE)) {
		glob_t found = _markers(record, job->marker, "_");

		marked = found.gl_pathc >= job->array_tasks;
		globfree(&found);
	} else {
		char *path = _marker_path(record, job, index);

		marked = !access(path, F_OK);
		free(path);
	}
	return marked;
}
