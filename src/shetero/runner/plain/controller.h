/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Brings a ledger up to date with the controller. */
#pragma once

#include "src/shetero/runner/plain/ledger.h"

/* Reads the job's nodes anew if they have changed, as when one has failed. */
int controller_read_nodes(step_ledger_t *ledger, const char *job_id,
			  ht_error_t *error);
/* Replaces the running steps, and the entries of sruns that have got theirs. */
int controller_read_steps(step_ledger_t *ledger, const char *job_id,
			  ht_error_t *error);
