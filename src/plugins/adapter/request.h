/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's records of what a job asks and holds, as requests and grants. */
#pragma once

#include "src/plugins/adapter/shared.h"

ht_request_t request_read(job_record_t *job);
/* What a running job holds. The caller frees it. */
ht_grant_t *request_read_grants(job_record_t *job, size_t *count);
ht_select_rules_t request_read_rules(const part_record_t *partition);
