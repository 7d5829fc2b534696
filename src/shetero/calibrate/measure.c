/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/calibrate/measure.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/clock.h"
#include "src/common/base/text.h"
#include "src/shetero/calibrate/benchmark.h"
#include "src/shetero/cli.h"
#include "src/shetero/report/progress.h"
#include "src/shetero/slurm/command.h"

/* Starts each result line of --local, to tell it from a prolog's output. */
#define CALIBRATE_MARK "seconds "

typedef struct {
	calibration_t *calibration;
	char *program;
	pthread_mutex_t mutex;
	size_t started;
	size_t ended;
} measurement_pool_t;

typedef struct {
	char **words;
	size_t count;
} words_t;

#define ADD_WORD(list, ...) \
	HT_PUSH((list).words, (list).count, ht_format(__VA_ARGS__))

static double _run_command(const calibrate_options_t *options)
{
	double start = ht_monotonic(), seconds;
	ht_error_t error;
	char *output = command_output((const char *const *) options->command,
				      NULL, &error);
	char *line, *newline;

	seconds = ht_monotonic() - start;
	if (!output)
		cli_die("%s", error.text);
	line = ht_trim(output);
	if ((newline = strrchr(line, '\n')))
		line = ht_trim(newline);
	if (options->self_timed &&
	    (!ht_parse_number(line, &seconds) || (seconds <= 0)))
		cli_die("--self-timed: the last line of %s is \"%.40s\", not a "
			"number of seconds above 0",
			options->command[0], line);
	free(output);
	return seconds;
}

void calibrate_here(const calibrate_options_t *options)
{
	for (unsigned run = 0; run < options->runs; run++)
		printf(CALIBRATE_MARK "%.6g\n",
		       options->command ? _run_command(options)
					: calibrate_benchmark());
}

static words_t _job_words(const measurement_pool_t *pool,
			  const calibrate_target_t *target)
{
	const calibrate_options_t *options = &pool->calibration->options;
	words_t job = { 0 };

	for (const char *const *word =
		     COMMAND("srun", "--nodes=1", "--ntasks=1", "--quiet",
			     "--quit-on-interrupt", "--comment=hetero:off",
			     "--job-name=shetero-calibrate");
	     *word; word++)
		ADD_WORD(job, "%s", *word);
	ADD_WORD(job, "--nodelist=%s", target->node->name);
	ADD_WORD(job, "--partition=%s", target->partition);
	ADD_WORD(job, "--time=%u", options->minutes);
	ADD_WORD(job, "--immediate=%u", options->wait_seconds);
	if (!options->shared)
		ADD_WORD(job, "--exclusive");
	if (options->gres)
		ADD_WORD(job, "--gres=%s:1", target->name);
	for (size_t i = 0; i < options->srun_option_count; i++)
		ADD_WORD(job, "%s", options->srun_options[i]);

	ADD_WORD(job, "%s", pool->program);
	ADD_WORD(job, "calibrate");
	ADD_WORD(job, "--local");
	ADD_WORD(job, "--runs=%u", options->runs);
	if (options->self_timed)
		ADD_WORD(job, "--self-timed");
	ADD_WORD(job, "--");
	for (char **word = options->command; word && *word; word++)
		ADD_WORD(job, "%s", *word);
	HT_PUSH(job.words, job.count, NULL);
	return job;
}

static void _measure(const measurement_pool_t *pool, calibrate_target_t *target)
{
	unsigned runs = 0, wanted = pool->calibration->options.runs;
	words_t job = _job_words(pool, target);
	ht_error_t error;
	char *output =
		command_output((const char *const *) job.words, NULL, &error);

	for (char *rest = output, *line;
	     (runs < wanted) && (line = strsep(&rest, "\n"));) {
		const char *value = strstr(line, CALIBRATE_MARK);
		double *seconds = &target->seconds[runs];

		runs += value &&
			ht_parse_number(value + strlen(CALIBRATE_MARK),
					seconds) &&
			(*seconds > 0);
	}
	if (!output)
		target->failure = ht_strdup(error.text);
	else if (runs < wanted)
		target->failure = ht_format("the job reported %u of %u runs",
					    runs, wanted);
	for (size_t i = 0; i < job.count; i++)
		free(job.words[i]);
	free(job.words);
	free(output);
}

static void *_work(void *argument)
{
	measurement_pool_t *pool = argument;
	size_t total = pool->calibration->target_count;

	pthread_mutex_lock(&pool->mutex);
	while (pool->started < total) {
		calibrate_target_t *target =
			&pool->calibration->targets[pool->started++];

		progress_show("calibrating", (double) pool->ended,
			      (double) total);
		pthread_mutex_unlock(&pool->mutex);
		if (!target->failure)
			_measure(pool, target);
		pthread_mutex_lock(&pool->mutex);
		pool->ended++;
	}
	pthread_mutex_unlock(&pool->mutex);
	return NULL;
}

void calibrate_measure(calibration_t *calibration)
{
	size_t wanted = HT_MIN(calibration->options.parallel,
			       calibration->target_count);
	pthread_t *threads = ht_alloc(wanted, sizeof(*threads));
	size_t count = 0;
	measurement_pool_t pool = { .calibration = calibration,
				    .program = realpath("/proc/self/exe", NULL),
				    .mutex = PTHREAD_MUTEX_INITIALIZER };

	if (!pool.program)
		pool.program = ht_strdup("shetero");
	while ((count + 1 < wanted) &&
	       !pthread_create(&threads[count], NULL, _work, &pool))
		count++;
	_work(&pool);
	while (count)
		pthread_join(threads[--count], NULL);
	progress_clear();
	free(pool.program);
	free(threads);
}
