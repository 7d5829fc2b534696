/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds and removes an edge at both of its ends, in constant time. */
#pragma once

#include "src/common/policy/records.h"

void edges_connect(job_t *parent, job_t *child, const ht_link_t *link);
void edges_disconnect(open_link_t *edge);
/* When the whole graph goes: it leaves the other ends as they are. */
void edges_free(job_t *job);
