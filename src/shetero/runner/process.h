/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Child processes, and the files that hold their output. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "src/common/base/error.h"

/*
 * fork() into a process group of its own, so that a terminal's Ctrl-C reaches
 * only the parent. The child has the descriptors (-1 for /dev/null) as its
 * standard ones, and gets "orphan_signal", unless 0, when the parent dies.
 */
pid_t process_fork(int input, int output, int errors, int orphan_signal);
_Noreturn void process_exec(char *const *argv);

/* A wait status as the shell shows it: 128 + N for signal N. */
int process_exit_code(int status);

/*
 * Gives a descriptor that delivers SIGCHLD and the signals that ask to stop,
 * and raises the limit on open files. process_fork() undoes both in the child.
 */
int process_supervise(void);
/* Empties that descriptor. Gives a signal that asks to stop, or 0. */
int process_stop_signal(int fd);

/* This program's path, which the caller frees. */
char *process_own_path(void);

HT_PRINTF(2, 3) void process_setenv(const char *name, const char *format, ...);
/* What every task finds in its environment. */
void process_describe_task(size_t line, unsigned attempt, double factor,
			   unsigned cpus);

/* A file without a name, in TMPDIR if possible; -1 on failure. */
int process_spool(void);
/* DIRECTORY/LINE.out and LINE.err, emptied, or two spools if it is NULL. */
int process_open_outputs(const char *directory, size_t line, int outputs[2],
			 ht_error_t *error);
void process_close_outputs(int outputs[2]);

/* False, with errno set, unless all of it was written. */
bool process_write(int fd, const char *bytes, size_t length);
