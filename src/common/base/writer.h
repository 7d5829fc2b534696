/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread that writes files, so that whoever asks never waits for a disk. */
#pragma once

#include <sys/types.h>

#include "src/common/base/error.h"

typedef struct ht_writer ht_writer_t;

/*
 * Failures go to "problems", from the writer's thread, once until writing works
 * again. Gives NULL if no thread can be started.
 */
ht_writer_t *ht_writer_start(const ht_problems_t *problems);

/* Finishes the queued writes first. */
void ht_writer_stop(ht_writer_t *writer);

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
