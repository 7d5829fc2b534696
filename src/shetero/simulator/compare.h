/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One trace under each policy, side by side. */
#pragma once

#include <stdio.h>

#include "src/shetero/report/table.h"
#include "src/shetero/simulator/replay.h"

typedef struct {
	const trace_t *trace;
	outcome_t outcomes[POLICY_COUNT];
	json_object *summaries[POLICY_COUNT]; /* like "shetero stats --json" */
} comparison_t;

/* Runs the replay under each policy. */
comparison_t comparison_run(const replay_t *replay);
void comparison_free(comparison_t *comparison);

/* Adds the member "policies". */
void comparison_describe(const comparison_t *comparison, json_object *json);

/* On stdout: a row for each figure, or for each user, worst hit first. */
void comparison_print_overall(const comparison_t *comparison,
			      const table_style_t *style);
void comparison_print_users(const comparison_t *comparison,
			    const table_style_t *style, size_t most);

void comparison_write_page(const comparison_t *comparison, FILE *out);
