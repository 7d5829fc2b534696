/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/common/base/store.h"
#include "src/common/stats/export.h"
#include "src/common/stats/tally.h"
#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/formats/source.h"
#include "src/shetero/slurm/site_live.h"

#define DEFAULT_CONF "/etc/slurm/slurm.conf"
#define DEFAULT_STATE "/var/spool"
#define MAX_STORED_BYTES (64 << 20)

int stats_load_site(site_t *site, ht_error_t *error)
{
	const char *conf = getenv("SLURM_CONF");
	ht_error_t live;

	if (!site_load_conf(site, conf ? conf : DEFAULT_CONF, NULL, error))
		return 0;
	site_free(site);
	*site = (site_t){ 0 };
	/* A configless client has no slurm.conf, but can ask the controller. */
	return conf ? -1 : site_load_live(site, NULL, &live);
}

static const char *_state_directory(const site_t *site)
{
	const char *state = site_value(site, "StateSaveLocation");

	return state ? state : DEFAULT_STATE;
}

char *stats_find_directory(ht_error_t *error)
{
	char *directory = NULL;
	site_t site = { 0 };

	if (!stats_load_site(&site, error))
		directory = site.settings.stats_dir
				    ? ht_strdup(site.settings.stats_dir)
				    : ht_format("%s/hetero",
						_state_directory(&site));
	site_free(&site);
	return directory;
}

static int _cannot_open(const char *path, ht_error_t *error)
{
	const char *advice = "";

	if (errno == ENOENT)
		advice = " (the plugin writes it on the controller, once each "
			 "hetero_stats_period)";
	else if (errno == EACCES)
		advice = " (ask an administrator: see hetero_stats_dir and "
			 "PrivateData)";
	return HT_FAIL(error, "%s: %s%s", path, strerror(errno), advice);
}

static void *_keep_summary(const json_object *json, ht_error_t *error)
{
	if (ht_json_get_number(json, "jobs", -1) >= 0)
		return json_object_get((json_object *) json);
	ht_error_set(error, "\"jobs\" is not a count");
	return NULL;
}

/* Takes over the path. Unlike a load, it leaves a damaged file where it is. */
static void *_read_stored(char *path, const ht_store_t *store,
			  ht_error_t *error)
{
	source_t source = { 0 };
	void *state = NULL;

	if (access(path, R_OK))
		_cannot_open(path, error);
	else if (!source_read(&source, path, MAX_STORED_BYTES, error) &&
		 !(state = ht_store_decode(store, source.text, source.size,
					   error)))
		ht_error_set(error, "%s: %s", path, error->text);
	free(source.text);
	free(path);
	return state;
}

json_object *stats_read_summary(const char *directory, ht_error_t *error)
{
	static const ht_store_t store = { .format = HT_STATS_FORMAT,
					  .version = HT_STATS_VERSION,
					  .decode = _keep_summary };

	return _read_stored(ht_format("%s/" HT_STATS_FILE, directory), &store,
			    error);
}

ht_history_t *stats_read_history(const site_t *site, const char *directory,
				 ht_error_t *error)
{
	return _read_stored(
		ht_format("%s/" HT_HISTORY_FILE,
			  directory ? directory : _state_directory(site)),
		&ht_history_store, error);
}

typedef struct {
	char *path;
	FILE *file;
	struct stat status;
} journal_file_t;

/* A rotation between two opens shows the same file under the next name. */
static int _open_part(journal_file_t *parts, int index, ht_error_t *error)
{
	journal_file_t *part = &parts[index];

	if (!(part->file = fopen(part->path, "re")))
		return (errno == ENOENT) ? 0 : _cannot_open(part->path, error);
	if (fstat(fileno(part->file), &part->status))
		return _cannot_open(part->path, error);
	for (int i = 0; part->file && (i < index); i++) {
		if (parts[i].file &&
		    (parts[i].status.st_ino == part->status.st_ino) &&
		    (parts[i].status.st_dev == part->status.st_dev)) {
			fclose(part->file);
			part->file = NULL;
		}
	}
	return 0;
}

int stats_read_journal(const char *directory, int rotated,
		       const ht_journal_visitor_t *visitor,
		       const ht_problems_t *problems, ht_error_t *error)
{
	journal_file_t *parts = ht_alloc(rotated + 1, sizeof(*parts));
	bool found = false;
	int status = 0;

	/* All are opened first, since the plugin may rotate them meanwhile. */
	for (int i = 0; !status && (i <= rotated); i++) {
		parts[i].path =
			i ? ht_format("%s/" HT_JOURNAL_FILE ".%d", directory, i)
			  : ht_format("%s/" HT_JOURNAL_FILE, directory);
		status = _open_part(parts, i, error);
		found = found || parts[i].file;
	}
	if (!status && !found) {
		errno = ENOENT;
		status = _cannot_open(parts[0].path, error);
	}
	for (int i = rotated; i >= 0; i--) {
		if (!status && parts[i].file)
			status = ht_journal_read(parts[i].file, parts[i].path,
						 visitor, problems, error);
		if (parts[i].file)
			fclose(parts[i].file);
		free(parts[i].path);
	}
	free(parts);
	return status;
}
