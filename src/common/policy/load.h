/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which jobs hold what on each node. */
#pragma once

#include "src/common/policy/records.h"

void load_configure(ht_engine_t *engine, const ht_cluster_t *old_cluster,
		    double now);
void load_occupy(ht_engine_t *engine, job_t *job, const ht_grant_t *grants,
		 size_t count, double now);
void load_release(ht_engine_t *engine, job_t *job, double now);
void load_free(node_load_t *loads, size_t count);
