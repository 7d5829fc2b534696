/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated job's life, and what the engine is told of it. */
#pragma once

#include "src/shetero/simulator/controller.h"

/* Before the first submission. */
void jobs_prepare(controller_t *controller);
void jobs_submit(controller_t *controller, uint32_t index);
/*
 * Lets the engine choose variants, as the plugin does. Gives whether any
 * changed.
 */
bool jobs_switch_variants(controller_t *controller);
/* How long it runs on nodes of that factor, without its launch. */
double jobs_run_time(const controller_t *controller, uint32_t index,
		     double factor);
void jobs_start(controller_t *controller, uint32_t index,
		const ht_grant_t *grants, size_t count);
void jobs_end(controller_t *controller, uint32_t index);
/* The job's speed on a class; 0 if it cannot run there. */
double jobs_speed(const controller_t *controller, uint32_t index, int class);
/* Gives the eligible jobs their users' present priorities, when that is due. */
void jobs_follow_fair_share(controller_t *controller);
