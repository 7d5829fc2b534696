/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Resource requests, as people and Slurm write them. */
#pragma once

#include "src/common/model/cluster.h"
#include "src/shetero/formats/pool.h"
#include "src/shetero/formats/workflow/workflow.h"

/* Slurm counts a task's CPUs in 16 bits, of which the top values are flags. */
#define REQUEST_MAX_COUNT 65533

/*
 * Reads "90s", "1.5 h", "2h30m", or one of Slurm's MM:SS, HH:MM:SS and
 * D-HH[:MM[:SS]]. A bare number counts in "unit" seconds.
 */
bool parse_duration(const char *text, double unit, double *seconds);

/* Each of these leaves the request alone if the text is not good. */
bool request_set_cpus(job_spec_t *request, const char *text);
/* [gpu:][TYPE:]COUNT, or [gpu:]TYPE for one. */
bool request_set_gpus(job_spec_t *request, const char *text, pool_t *pool);
/* A bare number is megabytes. */
bool request_set_memory(job_spec_t *request, const char *text);
/* A bare number is minutes. */
bool request_set_time(job_spec_t *request, const char *text);

/* Recorded core counts may be fractions, or nonsense. */
uint32_t request_recorded_cpus(double cores);

/* Replaces the fields that "over" sets. */
void request_override(job_spec_t *request, const job_spec_t *over);

bool request_same_gpus(const job_spec_t *a, const job_spec_t *b);
bool request_same_partition(const job_spec_t *a, const job_spec_t *b);
