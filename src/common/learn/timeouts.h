/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job that is killed at its limit says only that it needs more. So it is no
 * sample, but it keeps its like off classes that are no faster.
 */
#pragma once

#include "src/common/learn/tables.h"

void ht_timeouts_add(ht_user_t *user, const ht_subject_t *subject,
		     double factor);
/* A job has completed with that work. It may show that the limit is enough. */
void ht_timeouts_review(ht_user_t *user, const ht_subject_t *subject,
			double work);
/* None if the job's like has timed out on the fastest class too. */
ht_class_set_t ht_timeouts_classes(const ht_user_t *user,
				   const ht_cluster_t *cluster,
				   const ht_subject_t *subject);
