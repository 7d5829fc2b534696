/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the simulator's benchmarks share. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/cli.h"
#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/simulator/replay.h"
#include "src/shetero/simulator/stream.h"

/* The options of every benchmark that draws seeds. */
typedef struct {
	const char *parameters;
	uint64_t first_seed;
	uint64_t seeds;
} bench_runs_t;

/* clang-format off */
#define BENCH_RUNS(first) { .parameters = "", .first_seed = (first), .seeds = 10 }
#define BENCH_OPTIONS \
	{ "param", required_argument, NULL, 'p' }, \
	{ "first-seed", required_argument, NULL, 'f' }, \
	{ "seeds", required_argument, NULL, 's' }
#define BENCH_HELP(first) \
	"      --param LIST     SchedulerParameters for hetero\n" \
	"      --first-seed N   default: " #first "; seeds below 100 are for tuning\n" \
	"      --seeds N        default: 10\n"
/* clang-format on */

static inline void bench_option(bench_runs_t *runs, int key, const char *value)
{
	if (key == 'p')
		runs->parameters = value;
	else if (key == 'f')
		runs->first_seed =
			cli_integer("--first-seed", value, 0, INT32_MAX);
	else if (key == 's')
		runs->seeds = cli_integer("--seeds", value, 1, 10000);
}

/* "parameters" are SchedulerParameters, and may be "". */
static inline void bench_parse_site(site_t *site, const char *nodes,
				    const char *parameters)
{
	char *text = ht_format("%s%s%s\n", nodes,
			       *parameters ? "SchedulerParameters=" : "",
			       parameters);
	ht_error_t error;

	*site = (site_t){ 0 };
	if (site_parse_conf(site, text, strlen(text), &cli_warnings, &error))
		cli_die("%s", error.text);
	free(text);
}

/* One-CPU nodes in four classes of equal size, slow ones first. */
static inline void bench_site(site_t *site, const double factors[4], int nodes,
			      const char *parameters)
{
	ht_error_t text = { "" };

	for (int i = 0; i < 4; i++)
		ht_error_set(&text,
			     "%sNodeName=c%dn[1-%d] CPUs=1 Features=perf:%g\n",
			     text.text, i, nodes / 4, factors[i]);
	bench_parse_site(site, text.text, parameters);
}

/* Reads DIRECTORY/NAME.xml, or its gzipped form. */
static inline void bench_read(workflow_t *workflow, const char *directory,
			      const char *name)
{
	char *path = ht_format("%s/%s.xml.gz", directory, name);
	ht_error_t error;

	if (access(path, R_OK))
		path[strlen(path) - strlen(".gz")] = '\0';
	*workflow = (workflow_t){ 0 };
	if (workflow_read(workflow, path, NULL, &error))
		cli_die("%s", error.text);
	free(path);
}

static inline trace_t bench_trace(const site_t *site, const stream_t *stream)
{
	trace_t trace = { .site = site };
	ht_error_t error;

	if (stream_generate(&trace, stream, NULL, &error))
		cli_die("%s", error.text);
	trace_finish(&trace);
	return trace;
}
