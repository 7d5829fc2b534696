/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/order.h"

#include <stdlib.h>

#include "src/shetero/formats/pool.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/source.h"

#define MAX_SHOWN 20

enum {
	UNSEEN,
	ON_PATH,
	DONE
};

typedef struct {
	uint32_t task;
	size_t next_parent;
} step_t;

/* The path leads from child to parent, and its last task waits for "start". */
static int _show_cycle(const workflow_t *workflow, const step_t *path,
		       size_t depth, uint32_t start, ht_error_t *error)
{
	const workflow_task_t *tasks = workflow->tasks;
	size_t length = 1;
	draft_t draft;
	FILE *out = draft_open(&draft);

	for (; path[depth - length].task != start; length++) {
		if (length < MAX_SHOWN)
			fprintf(out, " -> %s",
				tasks[path[depth - length].task].id);
		else if (length == MAX_SHOWN)
			fputs(" -> ...", out);
	}
	(void) FAIL_AT(error, workflow->path, tasks[start].line,
		       "a cycle of %zu task%s: %s%s -> %s", length,
		       (length == 1) ? "" : "s", tasks[start].id,
		       draft_close(&draft), tasks[start].id);
	free(draft.text);
	return -1;
}

int order_tasks(workflow_t *workflow, ht_error_t *error)
{
	size_t count = workflow->task_count, placed = 0, depth = 0;
	unsigned char *state = ht_alloc(count, 1);
	step_t *path = ht_alloc(count, sizeof(*path));
	int status = 0;

	workflow->order = pool_alloc(&workflow->pool, count, sizeof(uint32_t));
	for (uint32_t root = 0; !status && (placed < count);) {
		step_t *top = depth ? &path[depth - 1] : NULL;
		uint32_t next;

		if (!top) {
			next = root++;
		} else if (top->next_parent <
			   workflow->tasks[top->task].parent_count) {
			next = workflow->tasks[top->task]
				       .parents[top->next_parent++]
				       .task;
		} else {
			state[top->task] = DONE;
			workflow->order[placed++] = top->task;
			depth--;
			continue;
		}
		if (state[next] == ON_PATH) {
			status =
				_show_cycle(workflow, path, depth, next, error);
		} else if (state[next] == UNSEEN) {
			state[next] = ON_PATH;
			path[depth++] = (step_t){ next, 0 };
		}
	}
	free(state);
	free(path);
	return status;
}
