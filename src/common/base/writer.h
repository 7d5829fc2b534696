/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A thread that makes file calls, so that no caller waits for a disk longer
 * than HT_WRITER_TIMEOUT.
 *
 * Callers queue one request for each path. The thread serves the oldest first,
 * without the mutex while it is in a file call. A file that hangs blocks all
 * requests behind it, so files that must not delay each other need a writer
 * each.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "src/common/base/error.h"

#define HT_WRITER_TIMEOUT 3 /* seconds */

typedef struct ht_writer ht_writer_t;

/*
 * Failures go to "problems", from any thread, once until writing works again.
 * A hang is noticed at the next request. Gives NULL if no thread can be
 * started; the other functions accept that, and do nothing.
 */
ht_writer_t *ht_writer_start(const ht_problems_t *problems);

/*
 * Waits for the queued writes until HT_WRITER_TIMEOUT after the last request,
 * so the waits for several writers overlap.
 *
 * If they are not done by then, the thread is abandoned. When its file call
 * returns, it reports nothing, begins no change to a file's content, and ends.
 * Its code must stay loaded for that.
 */
void ht_writer_stop(ht_writer_t *writer);

typedef struct {
	void (*run)(const ht_writer_t *writer, void *argument);
	void (*release)(void *argument);
	void *argument;
} ht_writer_call_t;

/*
 * Runs a function on the thread, and waits for it. If that takes too long it
 * gives false, as every later call will, and takes over the argument.
 */
bool ht_writer_call(ht_writer_t *writer, ht_writer_call_t call);

/* "run" checks this before each change: a new writer may own the files. */
bool ht_writer_is_abandoned(const ht_writer_t *writer);

/*
 * Both take over "text", and make the file's directory if it is missing. While
 * the disk stalls, only the newest replacement of a path is kept, and appended
 * text past a fixed backlog is dropped.
 */

/* After a crash, the file has either its old or its new content. */
void ht_writer_replace(ht_writer_t *writer, const char *path, char *text,
		       mode_t mode);

/*
 * Appends whole lines or nothing. A file that has passed "rotate_bytes" first
 * becomes PATH.1, that one PATH.2, and so on up to PATH.<keep>.
 */
void ht_writer_append(ht_writer_t *writer, const char *path, char *text,
		      mode_t mode, off_t rotate_bytes, int keep);
