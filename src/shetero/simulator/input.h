/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options, site and trace that simulate and tune share. */
#pragma once

#include "src/shetero/cli.h"
#include "src/shetero/simulator/replay.h"
#include "src/shetero/simulator/stream.h"

enum {
	INPUT_CONF = 256,
	INPUT_PARAM,
	INPUT_LAUNCH,
	INPUT_TICK,
	INPUT_FAIR_SHARE,
	INPUT_STREAM,
	INPUT_LOAD,
	INPUT_USERS,
	INPUT_SINGLE_USERS,
	INPUT_ESTIMATES,
	INPUT_SCALE,
	INPUT_SEED,
	INPUT_OPTIONS_END
};

/* For a subcommand's getopt table and help. */
/* clang-format off */
#define INPUT_OPTIONS \
	{ "conf", required_argument, NULL, INPUT_CONF }, \
	{ "param", required_argument, NULL, INPUT_PARAM }, \
	{ "launch", required_argument, NULL, INPUT_LAUNCH }, \
	{ "tick", required_argument, NULL, INPUT_TICK }, \
	{ "fair-share", no_argument, NULL, INPUT_FAIR_SHARE }, \
	{ "stream", required_argument, NULL, INPUT_STREAM }, \
	{ "load", required_argument, NULL, INPUT_LOAD }, \
	{ "users", required_argument, NULL, INPUT_USERS }, \
	{ "single-users", required_argument, NULL, INPUT_SINGLE_USERS }, \
	{ "estimates", required_argument, NULL, INPUT_ESTIMATES }, \
	{ "scale", required_argument, NULL, INPUT_SCALE }, \
	{ "seed", required_argument, NULL, INPUT_SEED }
#define INPUT_HELP \
	"      --conf FILE      slurm.conf (default: ask the running cluster)\n" \
	"      --param LIST     SchedulerParameters to add to the site's\n" \
	"      --launch SECONDS time that each job takes on top of its work\n" \
	"      --tick SECONDS   time between passes without hetero's hand-off\n" \
	"      --fair-share     users with less recent usage go first\n" \
	"\n" \
	"A TRACE is an SWF file, the output of sacct, or a jobs.jsonl; it may be\n" \
	"gzipped, and - is standard input. Workflow files are each submitted once,\n" \
	"all at the same time, unless --stream is given.\n" \
	"\n" \
	"      --stream N       submit N workflows, at random times\n" \
	"      --load X         the share of the cluster that they fill (0.7)\n" \
	"      --users N        the users who submit (6)\n" \
	"      --single-users N how many of them submit only single jobs (0)\n" \
	"      --estimates HOW  exact (the default), noisy, inflated or absent\n" \
	"      --scale X        multiply the workflows' run times\n" \
	"      --seed N         for all that is random (1)\n"
/* clang-format on */

typedef struct {
	const char *conf;
	const char *parameters;
	stream_t stream;
	bool shapes_workflows; /* an option for workflow files was given */
	bool shapes_stream;
	bool histories_only;
	site_t site;
	trace_t trace;
	replay_t replay; /* of the whole trace; the policy is yet to be set */
} input_t;

void input_begin(input_t *input);
/* Gives whether the option was one of these. */
bool input_option(input_t *input, int option, const char *value);
/*
 * Reads the files, and the site if it has no nodes yet, warns of the remarks,
 * or ends the program.
 */
void input_load(input_t *input, char **paths, int count);
/* Adds the member "trace". */
void input_describe(const input_t *input, json_object *json);
void input_free(input_t *input);
