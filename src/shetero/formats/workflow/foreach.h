/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The key "foreach", which makes a task of each row of a sample sheet. */
#pragma once

#include "src/shetero/formats/workflow/fields.h"

/* All zero is empty. The values are in the builder's scratch pool. */
typedef struct {
	ht_map_t sheet_by_path;
	ht_map_t rows_by_id; /* a task's id in the file, to the tasks it made */
} sheets_t;

/* Adds the task, or one for each row of its sheet. */
int foreach_add_tasks(builder_t *builder, sheets_t *sheets,
		      const fields_t *fields);
/* After the last task: replaces each edge by those between its ends' rows. */
int foreach_expand_edges(builder_t *builder, const sheets_t *sheets);
void foreach_free(sheets_t *sheets);
