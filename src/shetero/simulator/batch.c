/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/batch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "src/common/base/alloc.h"
#include "src/shetero/report/progress.h"

typedef struct {
	const replay_batch_t *batch;
	atomic_size_t next;
	atomic_size_t done;
} batch_state_t;

static bool _run_next(batch_state_t *state)
{
	size_t index = atomic_fetch_add(&state->next, 1);

	if (index >= state->batch->count)
		return false;
	state->batch->run(state->batch->context, index);
	atomic_fetch_add(&state->done, 1);
	return true;
}

static void *_work(void *state)
{
	while (_run_next(state))
		;
	return NULL;
}

void batch_run(const replay_batch_t *batch)
{
	batch_state_t state = { batch, 0, 0 };
	size_t wanted = HT_MIN(batch->threads, batch->count), started = 0;
	pthread_t *threads = ht_alloc(wanted, sizeof(*threads));

	while ((started + 1 < wanted) &&
	       !pthread_create(&threads[started], NULL, _work, &state))
		started++;
	do
		progress_show(batch->label, (double) atomic_load(&state.done),
			      (double) batch->count);
	while (_run_next(&state));
	while (started)
		pthread_join(threads[--started], NULL);
	progress_clear();
	free(threads);
}
