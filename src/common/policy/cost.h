/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What running a job on a class or node costs, in time and in energy. */
#pragma once

#include "src/common/policy/records.h"

void cost_estimate(ht_engine_t *engine, job_t *job);
ht_subject_t cost_subject(const job_t *job);
ht_class_set_t cost_usable_classes(const ht_engine_t *engine, const job_t *job);
/* "prices" are by class, as in demand.h, or NULL. Gives whether it changed. */
bool cost_order_classes(ht_engine_t *engine, job_t *job, double time_allowed,
			const double *prices);
double cost_run_time(const job_t *job, int class);
/* The class that sets the job's pace on those nodes. */
int cost_slowest_class(const ht_engine_t *engine, const job_t *job,
		       const ht_grant_t *grants, size_t count);
double cost_least_time(const ht_engine_t *engine, const job_t *job);
/* Of a job that has started, on the nodes that it has. */
double cost_expected_run_time(const ht_engine_t *engine, const job_t *job);
/* Less than 1 if it is balanced, and some of them are faster than others. */
double cost_share_of_slowest_time(const job_t *job);
double cost_time_left(const ht_engine_t *engine, const job_t *job, double now);
double cost_transfer(const ht_engine_t *engine, const job_t *job, int node);
/* How many such jobs the class runs at once. */
double cost_class_capacity(const ht_engine_t *engine, const job_t *job,
			   int class);
double cost_of(const ht_engine_t *engine, const job_t *job, int class,
	       double delay);
