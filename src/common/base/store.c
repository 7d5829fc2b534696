/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_STORE_MB 64
#define MAX_SET_ASIDE 1000

/* Shared with the writer's thread, which may outlive the store. */
typedef struct {
	char *path;
	bool missing;
	char *text; /* NULL if it was not read */
	size_t length;
	char *aside; /* its new name; NULL if it was not set aside */
	ht_error_t reason; /* why it is not used */
	ht_error_t obstacle; /* why it is not set aside */
} load_t;

static int _fail_with_errno(ht_error_t *error)
{
	char reason[128];

	return HT_FAIL(error, "%s", strerror_r(errno, reason, sizeof(reason)));
}

/* Gives the file's size if it is fit to be read, else -1. */
static off_t _check_file(int fd, ht_error_t *error)
{
	struct stat status;

	if (fstat(fd, &status))
		return _fail_with_errno(error);
	if (!S_ISREG(status.st_mode))
		return HT_FAIL(error, "it is not a regular file");
	if ((status.st_mode & (S_IWGRP | S_IWOTH)) ||
	    (status.st_uid && (status.st_uid != geteuid())))
		return HT_FAIL(error, "other users can write to it");
	if (status.st_size > ((off_t) MAX_STORE_MB << 20))
		return HT_FAIL(error, "it is larger than %d MiB", MAX_STORE_MB);
	return status.st_size;
}

static json_object *_parse(const char *text, size_t length, ht_error_t *error)
{
	json_tokener *tokener = json_tokener_new();
	size_t start = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3, end, line = 1;
	enum json_tokener_error failure;
	json_object *json;

	/* With the final NUL, json-c knows that no more is coming. */
	json = json_tokener_parse_ex(tokener, text + start,
				     (int) (length - start + 1));
	failure = json_tokener_get_error(tokener);
	end = HT_MIN(length, start + json_tokener_get_parse_end(tokener));
	json_tokener_free(tokener);
	if (json && (end == length))
		return json;
	for (size_t i = 0; i < end; i++)
		line += text[i] == '\n';
	ht_error_set(error, "it is damaged: line %zu: %s", line,
		     failure ? json_tokener_error_desc(failure)
			     : "unexpected text");
	json_object_put(json);
	return NULL;
}

void *ht_store_decode(const ht_store_t *store, const char *text, size_t length,
		      ht_error_t *error)
{
	json_object *json = _parse(text, length, error);
	const char *format = ht_json_get_text(json, "format");
	double version = ht_json_get_number(json, "version", 0);
	void *state = NULL;

	if (!json)
		return NULL;
	if (!format || (strcmp(format, store->format) != 0) || (version < 1))
		ht_error_set(error, "it is damaged: it is no %s file",
			     store->format);
	else if (version > store->version)
		ht_error_set(error,
			     "it is newer: its version is %g, and this release "
			     "reads up to %d",
			     version, store->version);
	else if (!(state = store->decode(json, error)))
		ht_error_set(error, "it is damaged: %s", error->text);
	json_object_put(json);
	return state;
}

static void _read_text(load_t *load, int fd)
{
	off_t size = _check_file(fd, &load->reason);
	ssize_t got = 1;
	char *text;

	if (size < 0)
		return;
	text = ht_alloc(size + 1, 1);
	while (((off_t) load->length < size) && got) {
		got = read(fd, text + load->length, size - load->length);
		if (got >= 0)
			load->length += got;
		else if (errno != EINTR)
			break;
	}
	if (got >= 0) {
		load->text = text;
		return;
	}
	_fail_with_errno(&load->reason);
	free(text);
}

static void _read_file(const ht_writer_t *writer, void *argument)
{
	load_t *load = argument;
	int fd = open(load->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	(void) writer;
	if (fd < 0) {
		load->missing = (errno == ENOENT) || (errno == ENOTDIR);
		_fail_with_errno(&load->reason);
		return;
	}
	_read_text(load, fd);
	close(fd);
}

static void _set_aside(const ht_writer_t *writer, void *argument)
{
	load_t *load = argument;

	for (int i = 1; i <= MAX_SET_ASIDE; i++) {
		char *name = ht_format("%s.aside.%d", load->path, i);
		struct stat status;

		if (!lstat(name, &status)) {
			free(name);
			continue;
		}
		if ((errno == ENOENT) && !ht_writer_is_abandoned(writer) &&
		    !rename(load->path, name)) {
			load->aside = name;
			return;
		}
		_fail_with_errno(&load->obstacle);
		free(name);
		return;
	}
	ht_error_set(&load->obstacle, "%d files are set aside already",
		     MAX_SET_ASIDE);
}

static void _free_load(void *argument)
{
	load_t *load = argument;

	free(load->path);
	free(load->text);
	free(load->aside);
	free(load);
}

static void *_give_up(ht_store_t *store, const ht_problems_t *problems)
{
	store->read_only = true;
	ht_problem(problems,
		   "%s is not used: the file system does not answer, so "
		   "nothing will be saved",
		   store->path);
	return NULL;
}

void *ht_store_load(ht_store_t *store, ht_writer_t *writer,
		    const ht_problems_t *problems)
{
	load_t *load = ht_alloc(1, sizeof(*load));
	ht_writer_call_t call = { _read_file, _free_load, load };
	void *state = NULL;

	load->path = ht_strdup(store->path);
	store->read_only = false;
	if (!ht_writer_call(writer, call))
		return _give_up(store, problems);
	if (load->text)
		state = ht_store_decode(store, load->text, load->length,
					&load->reason);
	if (state || load->missing) {
		_free_load(load);
		return state;
	}
	call.run = _set_aside;
	if (!ht_writer_call(writer, call))
		return _give_up(store, problems);
	store->read_only = !load->aside;
	if (load->aside)
		ht_problem(problems, "%s is set aside as %s: %s", store->path,
			   load->aside, load->reason.text);
	else
		ht_problem(
			problems,
			"%s is not used: %s; it cannot be set aside (%s), so "
			"nothing will be saved",
			store->path, load->reason.text, load->obstacle.text);
	_free_load(load);
	return NULL;
}

void ht_store_label(const ht_store_t *store, json_object *json)
{
	ht_json_set_text(json, "format", store->format);
	ht_json_set_integer(json, "version", store->version);
}

void ht_store_save(const ht_store_t *store, ht_writer_t *writer,
		   json_object *json)
{
	if (json && !store->read_only) {
		const char *text;

		ht_store_label(store, json);
		if ((text = ht_json_line(json)))
			ht_writer_replace(writer, store->path,
					  ht_format("%s\n", text), 0600);
	}
	json_object_put(json);
}
