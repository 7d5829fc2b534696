/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/check/probe.h"

#include <signal.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/common/base/text.h"
#include "src/common/model/note.h"
#include "src/shetero/cli.h"
#include "src/shetero/slurm/command.h"

#define POLL_NANOSECONDS 250000000

static void _parse_drift(status_t *status, char *value)
{
	const char *node = strsep(&value, ":"), *ratio = strsep(&value, ":");
	drift_t drift;

	if (!value || !ht_parse_number(ratio, &drift.ratio) ||
	    !ht_parse_unsigned(value, &drift.samples))
		return;
	drift.node = ht_strdup(node);
	HT_PUSH(status->drifts, status->drift_count, drift);
}

bool status_parse(const char *comment, status_t *status)
{
	char *copy = ht_strdup(ht_after_prefix(comment, HT_STATUS_PREFIX));
	char *rest = copy;

	for (char *value; (value = strsep(&rest, " \n"));) {
		const char *key = strsep(&value, "=");

		if (!value)
			continue;
		ht_make_printable(value);
		if (!strcmp(key, "version") && !status->version)
			status->version = ht_strdup(value);
		else if (!strcmp(key, "mode") && !status->mode)
			status->mode = ht_strdup(value);
		else if (!strcmp(key, "unordered") && !status->unordered)
			status->unordered = ht_strdup(value);
		else if (!strcmp(key, "drift"))
			_parse_drift(status, value);
	}
	free(copy);
	if (status->version && status->mode)
		return true;
	status_free(status);
	return false;
}

void status_free(status_t *status)
{
	for (size_t i = 0; i < status->drift_count; i++)
		free(status->drifts[i].node);
	free(status->drifts);
	free(status->version);
	free(status->mode);
	free(status->unordered);
	memset(status, 0, sizeof(*status));
}

/* Gives the job's id, which the caller frees. */
static char *_submit(const probe_options_t *options, ht_error_t *error)
{
	const char *const optional[][2] = {
		{ "--partition", options->partition },
		{ "--account", options->account },
		{ "--qos", options->qos },
	};
	const char *argv[16] = { "sbatch",
				 "--parsable",
				 "--hold",
				 "--time=1",
				 "--output=/dev/null",
				 "--job-name=shetero-check",
				 "--comment=hetero:probe" };
	size_t count = 0;
	char *said, *id = NULL;

	while (argv[count])
		count++;
	for (size_t i = 0; i < HT_COUNT(optional); i++) {
		if (optional[i][1]) {
			argv[count++] = optional[i][0];
			argv[count++] = optional[i][1];
		}
	}
	/* These would make sbatch wait for ever, or submit many jobs. */
	unsetenv("SBATCH_WAIT");
	unsetenv("SBATCH_ARRAY_INX");
	if (!(said = command_output(argv, "#!/bin/sh\n", error)))
		return NULL;

	/* A site's filter may print lines of its own before "ID[;CLUSTER]". */
	for (char *rest = said, *line; (line = strsep(&rest, "\n"));) {
		uint64_t number;

		line[strcspn(line, ";")] = '\0';
		if (ht_parse_unsigned(line, &number))
			id = line;
	}
	if (!(id = ht_strdup(id)))
		ht_error_set(error, "sbatch printed no job id");
	free(said);
	return id;
}

/* "caught" is set to a signal that ended the wait. */
static probe_outcome_t _await(const char *id, double timeout,
			      const sigset_t *signals, int *caught,
			      status_t *status, ht_error_t *error)
{
	const struct timespec pause = { .tv_nsec = POLL_NANOSECONDS };
	double deadline = ht_monotonic() + timeout;

	while ((*caught = sigtimedwait(signals, NULL, &pause)) < 0) {
		bool last = (ht_monotonic() >= deadline), answered;
		char *comment = command_output(
			COMMAND("squeue", "--noheader", "--all", "--states=all",
				"--Format=system_comment:0", "--jobs", id),
			NULL, error);

		if (!comment)
			return PROBE_FAILED;
		answered = status_parse(comment, status);
		free(comment);
		if (answered)
			return PROBE_ANSWERED;
		if (last)
			break;
	}
	return PROBE_UNANSWERED;
}

probe_outcome_t probe_run(const probe_options_t *options, status_t *status,
			  ht_error_t *error)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	probe_outcome_t outcome = PROBE_FAILED;
	sigset_t signals, before;
	int caught = 0;
	char *id;

	/* sbatch and scancel inherit the mask, so Ctrl-C cannot lose the id. */
	sigemptyset(&signals);
	for (size_t i = 0; i < HT_COUNT(fatal); i++) {
		struct sigaction action;

		if (!sigaction(fatal[i], NULL, &action) &&
		    (action.sa_handler != SIG_IGN))
			sigaddset(&signals, fatal[i]);
	}
	sigprocmask(SIG_BLOCK, &signals, &before);
	if ((id = _submit(options, error))) {
		ht_error_t failure;
		char *said;

		outcome = _await(id, options->timeout, &signals, &caught,
				 status, error);
		said = command_output(COMMAND("scancel", id), NULL, &failure);
		if (!said)
			cli_warn("cancel job %s yourself: %s", id,
				 failure.text);
		free(said);
		free(id);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (caught > 0)
		raise(caught);
	return outcome;
}
