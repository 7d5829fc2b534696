/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/log.h"

#include <pthread.h>

#include "src/plugins/adapter/locking.h"

#define MAX_REMEMBERED 1000

/* The file writer's thread reports here too. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ht_map_t logged;

static void _report(void *context, const char *message)
{
	(void) context;
	ASSERT(!locks_held);
	pthread_mutex_lock(&mutex);
	if (ht_map_count(&logged) >= MAX_REMEMBERED)
		ht_map_clear(&logged, NULL);
	if (!ht_map_get(&logged, HT_TEXT_KEY(message))) {
		ht_map_put(&logged, HT_TEXT_KEY(message), &logged);
		error("hetero: %s", message);
	}
	pthread_mutex_unlock(&mutex);
}

const ht_problems_t log_once = { _report, NULL };

void log_forget(void)
{
	ht_map_clear(&logged, NULL);
}
