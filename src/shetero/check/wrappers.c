/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/check/wrappers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/common/base/text.h"

#define MARK "hetero built for Slurm "
#define MAX_PLUGIN_BYTES (64 << 20)

typedef struct {
	const char *key;
	const char *type;
	const char *file;
} wrapper_t;

static const wrapper_t wrappers[] = {
	{ "SelectType", "select/cons_tres", "select_cons_tres.so" },
	{ "SchedulerType", "sched/backfill", "sched_backfill.so" },
};

/* The directories point into PluginDir's text, and are NULL if not found. */
typedef struct {
	const char *wrapper;
	char *release; /* that the wrapper was built for */
	const char *stock_before;
	const char *stock_after;
	const char *hidden; /* cannot be read from here */
	const char *empty; /* lacks the file, and comes before the stock one */
} plugin_search_t;

/* Gives 0 or errno. The release stays NULL for a file that is not ours. */
static int _read_release(const char *path, char **release)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), failure = errno;
	struct stat facts;
	const char *mark;
	char *bytes;
	ssize_t size;

	if (fd < 0)
		return failure;
	size = fstat(fd, &facts) ? 0 : HT_MIN(facts.st_size, MAX_PLUGIN_BYTES);
	bytes = ht_alloc(size + 1, 1);
	size = read(fd, bytes, size);
	close(fd);
	if ((size > 0) && (mark = memmem(bytes, size, HT_TEXT_KEY(MARK)))) {
		mark += strlen(MARK);
		*release = ht_strndup(mark, strspn(mark, "0123456789."));
	}
	free(bytes);
	return (size < 0) ? EIO : 0;
}

static void _search_directory(plugin_search_t *search, const char *directory,
			      const char *file)
{
	char *path = ht_format("%s/%s", directory, file), *release = NULL;
	int failure = _read_release(path, &release);
	const char **found;

	if (!failure && release)
		found = &search->wrapper;
	else if (!failure)
		found = search->wrapper ? &search->stock_after
					: &search->stock_before;
	else if ((failure != ENOENT) || access(directory, X_OK))
		found = &search->hidden;
	else
		found = search->stock_before ? NULL : &search->empty;
	if (found && !*found)
		*found = directory;
	if (search->release)
		free(release);
	else
		search->release = release;
	free(path);
}

/* Slurm writes 24.11.5 also as "24.11.5-1" or "24.11.05". */
static bool _same_release(const char *a, const char *b)
{
	for (int part = 0; part < 3; part++) {
		char *end_a, *end_b;

		if (strtoul(a, &end_a, 10) != strtoul(b, &end_b, 10))
			return false;
		a = end_a + (*end_a == '.');
		b = end_b + (*end_b == '.');
	}
	return true;
}

static void _report_absent(const plugin_search_t *search, const char *file,
			   probe_outcome_t outcome, findings_t *findings)
{
	if (search->hidden)
		finding_add(findings, FINDING_REMARK, "unreadable",
			    "%s/%s cannot be read from here: run shetero check "
			    "on the controller to learn more",
			    search->hidden, file);
	else if (search->empty)
		/* Only the controller needs the file. */
		finding_add(findings,
			    (outcome == PROBE_UNANSWERED) ? FINDING_ERROR
							  : FINDING_WARNING,
			    "missing",
			    "hetero's %s is missing from %s on this host; the "
			    "controller needs it",
			    file, search->empty);
	else
		finding_add(findings, FINDING_ERROR, "missing",
			    "no directory of the controller's PluginDir holds "
			    "hetero's %s: put hetero's directory first, and "
			    "restart slurmctld",
			    file);
}

/* Gives whether the file is as it should be. */
static bool _audit_search(const site_t *site, const plugin_search_t *search,
			  const char *file, probe_outcome_t outcome,
			  findings_t *findings)
{
	const char *running = site_value(site, "SLURM_VERSION");
	/* A plugin that answers is loaded; the files matter at a restart. */
	finding_level_t level =
		(outcome == PROBE_ANSWERED) ? FINDING_WARNING : FINDING_ERROR;
	size_t before = findings->count;

	if (!search->wrapper) {
		/*
		 * Files alone may be a site's that has yet to install hetero.
		 */
		if (!running)
			finding_add(findings, FINDING_REMARK, "missing",
				    "no directory of PluginDir holds hetero's "
				    "%s on this host",
				    file);
		else if (outcome != PROBE_ANSWERED)
			_report_absent(search, file, outcome, findings);
		return false;
	}
	if (search->stock_before)
		finding_add(findings, level, "order",
			    "PluginDir lists %s before %s, so Slurm loads its "
			    "own %s: swap them, and restart slurmctld",
			    search->stock_before, search->wrapper, file);
	else if (!search->stock_after && !search->hidden)
		finding_add(findings, level, "order",
			    "PluginDir must list Slurm's own plugins after %s: "
			    "hetero's %s forwards to them",
			    search->wrapper, file);
	if (running && !_same_release(search->release, running))
		finding_add(findings, level, "release",
			    "%s/%s was built for Slurm %s, but the controller "
			    "runs %s and passes over it: rebuild hetero, and "
			    "restart slurmctld",
			    search->wrapper, file, search->release, running);
	return findings->count == before;
}

static bool _audit_wrapper(const site_t *site, const wrapper_t *wrapper,
			   probe_outcome_t outcome, findings_t *findings)
{
	const char *type = site_value(site, wrapper->key);
	char *directories, *rest;
	plugin_search_t search = { 0 };
	bool sound;

	if (type && (strcmp(type, wrapper->type) != 0)) {
		finding_add(findings, FINDING_ERROR, "type",
			    "%s is %s, so hetero's %s is not in use; hetero "
			    "needs both of its plugins, and so %s=%s",
			    wrapper->key, type, wrapper->file, wrapper->key,
			    wrapper->type);
		return false;
	}
	rest = directories = ht_strdup(site_value(site, "PluginDir"));
	for (const char *directory; (directory = strsep(&rest, ":"));)
		if (*directory)
			_search_directory(&search, directory, wrapper->file);
	sound = _audit_search(site, &search, wrapper->file, outcome, findings);
	free(search.release);
	free(directories);
	return sound;
}

void audit_wrappers(const site_t *site, probe_outcome_t outcome,
		    findings_t *findings)
{
	const char *hash = site_value(site, "HASH_VAL"),
		   *boot = site_value(site, "BOOT_TIME");
	bool sound = true;

	for (size_t i = 0; i < HT_COUNT(wrappers); i++)
		sound &= _audit_wrapper(site, &wrappers[i], outcome, findings);
	if (sound && (outcome == PROBE_UNANSWERED))
		finding_add(findings, FINDING_ERROR, "restart",
			    "the files and PluginDir look right, so slurmctld "
			    "(up since %s) has probably not been restarted "
			    "since they were set up; if it has, look for "
			    "\"hetero\" in its log",
			    boot ? boot : "an unknown time");
	if (hash && ht_after_prefix(hash, "Different"))
		finding_add(findings, FINDING_REMARK, "restart",
			    "this host's slurm.conf is not the one that the "
			    "controller has read; a new PluginDir needs a "
			    "restart of slurmctld");
}
