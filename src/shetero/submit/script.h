/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job runs, as text for sbatch --wrap. The caller frees each. */
#pragma once

#include "src/shetero/submit/submission.h"

char *script_for_task(const submission_t *submission,
		      const workflow_task_t *task);
char *script_for_stage_in(const submission_t *submission,
			  const workflow_task_t *task,
			  const graph_edge_t *parent);
