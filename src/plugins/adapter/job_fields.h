/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's state in hetero's terms, and hashes that say which jobs are alike. */
#pragma once

#include "src/plugins/adapter/shared.h"

ht_state_t job_state_of(const job_record_t *job);
/* Equal for jobs of one user, account, QOS, partition and reservation. */
uint64_t job_peers_hash(const job_record_t *job);
/* Of what Slurm filters nodes by, besides the request. */
uint64_t job_constraints_hash(const details_t *details);
/* Equal for jobs that ask the same of their nodes. */
uint64_t job_request_hash(const job_record_t *job);
