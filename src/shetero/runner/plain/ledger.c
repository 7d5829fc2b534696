/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/plain/ledger.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "src/common/base/clock.h"
#include "src/common/base/store.h"
#include "src/shetero/runner/process.h"

#define KEPT_SECONDS (24 * 3600)

static char *_get_text(const json_object *json, const char *key)
{
	const char *text = ht_json_get_text(json, key);

	return ht_strdup(text ? text : "");
}

static void *_keep(const json_object *json, ht_error_t *error)
{
	if (ht_json_member(json, "nodes", json_type_array) &&
	    ht_json_member(json, "steps", json_type_array))
		return json_object_get((json_object *) json);
	ht_error_set(error, "it lacks nodes or steps");
	return NULL;
}

static const ht_store_t store = { .format = "shetero-steps",
				  .version = 1,
				  .decode = _keep };

static void _decode(step_ledger_t *ledger, const json_object *json)
{
	json_object *nodes = ht_json_member(json, "nodes", json_type_array),
		    *steps = ht_json_member(json, "steps", json_type_array);

	ledger->asked = ht_json_get_number(json, "asked", 0);
	ledger->job = _get_text(json, "job");
	for (size_t i = 0; i < json_object_array_length(nodes); i++) {
		const json_object *item = json_object_array_get_idx(nodes, i);
		ledger_node_t node = {
			.name = _get_text(item, "name"),
			.factor = ht_json_get_number(item, "factor", 1),
			.gpu_factor = ht_json_get_number(item, "gpu_factor", 1),
			.gpus = ht_json_get_number(item, "gpus", 0),
			.cpus = ht_json_get_number(item, "cpus", 0),
			.threads = ht_json_get_number(item, "threads", 1),
			.memory_mb = ht_json_get_number(item, "memory", 0),
			.has_gres = ht_json_get_number(item, "has_gres", 1),
		};

		HT_PUSH(ledger->nodes, ledger->node_count, node);
	}
	for (size_t i = 0; i < json_object_array_length(steps); i++) {
		const json_object *item = json_object_array_get_idx(steps, i);
		ledger_step_t step = {
			.state = (int) ht_json_get_number(item, "state", 0),
			.srun = ht_json_get_number(item, "srun", 0),
			.since = ht_json_get_number(item, "since", 0),
			.nodes = _get_text(item, "nodes"),
			.cpus = ht_json_get_number(item, "cpus", 0),
			.memory_mb = ht_json_get_number(item, "memory", 0),
		};

		HT_PUSH(ledger->steps, ledger->step_count, step);
	}
}

static json_object *_encode(const step_ledger_t *ledger)
{
	json_object *json = json_object_new_object(), *list, *item;

	ht_store_label(&store, json);
	ht_json_set_number(json, "asked", ledger->asked);
	ht_json_set_text(json, "job", ledger->job);
	list = ht_json_add_array(json, "nodes");
	for (size_t i = 0; i < ledger->node_count; i++) {
		const ledger_node_t *node = &ledger->nodes[i];

		json_object_array_add(list, item = json_object_new_object());
		ht_json_set_text(item, "name", node->name);
		ht_json_set_number(item, "factor", node->factor);
		ht_json_set_number(item, "gpu_factor", node->gpu_factor);
		ht_json_set_integer(item, "gpus", node->gpus);
		ht_json_set_integer(item, "cpus", node->cpus);
		ht_json_set_integer(item, "threads", node->threads);
		ht_json_set_integer(item, "memory", (int64_t) node->memory_mb);
		ht_json_set_integer(item, "has_gres", node->has_gres);
	}
	list = ht_json_add_array(json, "steps");
	for (size_t i = 0; i < ledger->step_count; i++) {
		const ledger_step_t *step = &ledger->steps[i];

		json_object_array_add(list, item = json_object_new_object());
		ht_json_set_integer(item, "state", step->state);
		ht_json_set_integer(item, "srun", step->srun);
		ht_json_set_number(item, "since", step->since);
		ht_json_set_text(item, "nodes", step->nodes);
		ht_json_set_integer(item, "cpus", step->cpus);
		ht_json_set_integer(item, "memory", (int64_t) step->memory_mb);
	}
	return json;
}

/* Another user may have made it first, so it is checked once it is open. */
static DIR *_open_directory(ht_error_t *error)
{
	const char *parent = getenv("TMPDIR");
	char *path = ht_format("%s/shetero-steps-%u",
			       (parent && *parent) ? parent : "/tmp", getuid());
	DIR *directory = NULL;
	struct stat status;
	int fd;

	mkdir(path, 0700);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if ((fd >= 0) && !fstat(fd, &status) && (status.st_uid == getuid()) &&
	    !(status.st_mode & 077))
		directory = fdopendir(fd);
	if (!directory) {
		ht_error_set(error, "%s is no directory of yours alone", path);
		close(fd);
	}
	free(path);
	return directory;
}

/* Nothing of ours runs when a job ends, so later jobs clear up. */
static void _remove_old_files(DIR *directory)
{
	struct stat status;

	for (struct dirent *entry; (entry = readdir(directory));)
		if (!fstatat(dirfd(directory), entry->d_name, &status,
			     AT_SYMLINK_NOFOLLOW) &&
		    ((double) status.st_mtime < ht_wall_time() - KEPT_SECONDS))
			unlinkat(dirfd(directory), entry->d_name, 0);
}

/* TMPDIR may be shared by hosts, and a host by clusters. */
static char *_file_name(uint64_t job_id)
{
	const char *conf = getenv("SLURM_CONF");
	struct utsname host;
	struct stat status;

	uname(&host);
	return ht_format(
		"%s.%ju.%" PRIu64, host.nodename,
		(conf && !stat(conf, &status)) ? (uintmax_t) status.st_ino : 0,
		job_id);
}

/* A file that cannot be used starts afresh: the controller knows the most. */
static void _read(step_ledger_t *ledger, size_t size)
{
	char *text = ht_alloc(size + 1, 1);
	json_object *json = NULL;
	ht_error_t error;

	if (pread(ledger->fd, text, size, 0) == (ssize_t) size)
		json = ht_store_decode(&store, text, size, &error);
	if (json)
		_decode(ledger, json);
	json_object_put(json);
	free(text);
}

int ledger_open(step_ledger_t *ledger, uint64_t job_id, ht_error_t *error)
{
	DIR *directory = _open_directory(error);
	struct stat status;
	char *name;
	int rc = 0;

	*ledger = (step_ledger_t){ .fd = -1 };
	if (!directory)
		return -1;
	name = _file_name(job_id);
	ledger->fd = openat(dirfd(directory), name,
			    O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if ((ledger->fd < 0) || flock(ledger->fd, LOCK_EX) ||
	    fstat(ledger->fd, &status))
		rc = HT_FAIL(error, "cannot lock %s: %s", name,
			     strerror(errno));
	else if (status.st_size)
		_read(ledger, status.st_size);
	else
		_remove_old_files(directory);
	closedir(directory);
	free(name);
	return rc;
}

int ledger_save(const step_ledger_t *ledger, ht_error_t *error)
{
	json_object *json = _encode(ledger);
	const char *text = ht_json_line(json);
	int rc = 0;

	if (!process_write(ledger->fd, text, strlen(text)) ||
	    ftruncate(ledger->fd, (off_t) strlen(text)))
		rc = HT_FAIL(error, "cannot record the step: %s",
			     strerror(errno));
	json_object_put(json);
	return rc;
}

void ledger_remove_step(step_ledger_t *ledger, size_t index)
{
	free(ledger->steps[index].nodes);
	ledger->steps[index] = ledger->steps[--ledger->step_count];
}

void ledger_clear_nodes(step_ledger_t *ledger)
{
	while (ledger->node_count)
		free(ledger->nodes[--ledger->node_count].name);
}

void ledger_close(step_ledger_t *ledger)
{
	for (size_t i = 0; i < ledger->step_count; i++)
		free(ledger->steps[i].nodes);
	ledger_clear_nodes(ledger);
	free(ledger->steps);
	free(ledger->nodes);
	free(ledger->job);
	if (ledger->fd >= 0)
		close(ledger->fd);
}
