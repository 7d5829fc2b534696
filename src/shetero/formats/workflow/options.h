/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sbatch's options, brought to one spelling so that they can be combined. */
#pragma once

#include "src/shetero/formats/workflow/workflow.h"

/* What sbatch can be asked for in several ways that exclude each other. */
typedef enum {
	OPTIONS_CPUS = 1,
	OPTIONS_GPUS = 2,
	OPTIONS_MEMORY = 4
} options_subject_t;

/*
 * Reads sbatch arguments. CPUs, GPUs, memory, time and partition go into the
 * spec, and the rest are added to "options" as --name or --name=value, in a
 * new list in the pool. They replace what both said on the same subjects.
 * Options that would defeat shetero submit are refused.
 */
int options_read(const workflow_words_t *arguments, workflow_words_t *options,
		 job_spec_t *spec, pool_t *pool, ht_error_t *error);
/* Makes a new list in the pool, without the options on these subjects. */
void options_drop(workflow_words_t *options, unsigned subjects, pool_t *pool);

/* The value if the option is --NAME=VALUE, "" if it is --NAME, else NULL. */
const char *option_value(const char *option, const char *name);
/* The same for the last such option in the list. */
const char *options_value(const workflow_words_t *options, const char *name);

/* Whether GPUs are asked for by --gpus or one of its kin, not by --gres. */
bool options_ask_gpus(const workflow_words_t *options);
/* Passes --NAME or --NAME=VALUE to ht_request_set(). */
ht_option_result_t option_apply(const char *option, ht_request_t *request,
				const ht_settings_t *settings);
/* The options' own --constraint and one of the devices; or NULL. Free it. */
char *options_constraint(const workflow_words_t *options,
			 const workflow_words_t *devices);
