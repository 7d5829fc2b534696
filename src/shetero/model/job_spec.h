/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A request, with the time limit and the nodes that sbatch's options add to it.
 */
#pragma once

#include "src/common/model/grant.h"

/* 0 and NULL leave the choice to Slurm. The texts are borrowed. */
typedef struct {
	ht_request_t request;
	uint32_t minutes; /* the time limit */
	const char *partition; /* one name, or several with commas */
	const char *constraint; /* features, joined by & and | */
	const char *nodelist;
	const char *exclude;
} job_spec_t;

/*
 * A bare number is minutes. It leaves the spec alone if the text is not good.
 */
bool job_spec_set_time(job_spec_t *spec, const char *text);
/* Replaces the CPUs, GPUs, memory, time and partition that "over" states. */
void job_spec_override(job_spec_t *spec, const job_spec_t *over);
bool job_spec_same_partition(const job_spec_t *a, const job_spec_t *b);

/*
 * If it names none: the default one, or any where no partition is the default.
 */
bool job_spec_names(const job_spec_t *spec, const ht_cluster_t *cluster,
		    size_t partition);
/*
 * By node, whether its constraint, nodelist and exclusions allow it; NULL if it
 * has none. Equal ones share an array in "cache", whose values the caller
 * frees.
 */
const bool *job_spec_reach(const job_spec_t *spec, const ht_cluster_t *cluster,
			   ht_map_t *cache);
/* Those of the first of its partitions that admits it there, or NULL. */
const ht_select_rules_t *job_spec_rules_on(const job_spec_t *spec,
					   const ht_cluster_t *cluster,
					   const bool *reach, uint32_t node);
/*
 * How many nodes it gets on an idle cluster; 0 if it cannot run.
 * It then sets "reason", unless that is NULL.
 */
uint32_t job_spec_check(const job_spec_t *spec, const ht_cluster_t *cluster,
			const bool *reach, ht_error_t *reason);
