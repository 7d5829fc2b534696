/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/slurm/command.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/common/base/text.h"

#define STREAMS 3

static char **_plain_environment(void)
{
	static const char *const dropped[] = { "SQUEUE_", "SINFO_", "SCONTROL_",
					       "SCANCEL_",
					       "SLURM_TIME_FORMAT=" };
	char **kept = NULL;
	size_t count = 0;

	for (char **entry = environ; *entry; entry++) {
		size_t i = 0;

		while ((i < HT_COUNT(dropped)) &&
		       !ht_after_prefix(*entry, dropped[i]))
			i++;
		if (i == HT_COUNT(dropped))
			HT_PUSH(kept, count, *entry);
	}
	HT_PUSH(kept, count, NULL);
	return kept;
}

static char *_contents(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char *text = ht_alloc(HT_MAX(size, 0) + 1, 1);

	if ((size > 0) && (pread(fd, text, size, 0) != size))
		*text = '\0';
	return text;
}

/* Gives the wait status, or -1 with errno set. */
static int _run(const char *const *argv, const int streams[STREAMS])
{
	char **environment = _plain_environment();
	posix_spawn_file_actions_t actions;
	int status = -1, failure;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < STREAMS; fd++)
		posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	failure = posix_spawnp(&pid, argv[0], &actions, NULL,
			       (char *const *) argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	free(environment);
	errno = failure;
	while (!failure && (waitpid(pid, &status, 0) < 0) && (errno == EINTR))
		continue;
	return status;
}

char *command_output(const char *const *argv, const char *input,
		     ht_error_t *error)
{
	/*
	 * Files in memory, unlike pipes, cannot fill up and stall either side.
	 */
	int streams[STREAMS], status = -1;
	size_t length = input ? strlen(input) : 0;
	char *output = NULL;

	for (int fd = 0; fd < STREAMS; fd++)
		streams[fd] = memfd_create("shetero", MFD_CLOEXEC);
	if ((streams[STREAMS - 1] >= 0) &&
	    (!length ||
	     (pwrite(streams[0], input, length, 0) == (ssize_t) length)))
		status = _run(argv, streams);

	if (status < 0) {
		ht_error_set(error, "cannot run %s: %s", argv[0],
			     strerror(errno));
	} else if (status) {
		char *said = _contents(streams[STDERR_FILENO]);

		for (char *newline; (newline = strchr(ht_trim(said), '\n'));)
			*newline = ' ';
		ht_error_set(error, "%s failed: %s", argv[0],
			     *said ? ht_trim(said) : "it gave no reason");
		free(said);
	} else {
		output = _contents(streams[STDOUT_FILENO]);
	}
	for (int fd = 0; fd < STREAMS; fd++)
		close(streams[fd]);
	return output;
}
