/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/worker.h"

#include <math.h>
#include <pthread.h>

#include "src/common/base/clock.h"
#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/cycle.h"
#include "src/plugins/adapter/hooks.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/log.h"
#include "src/plugins/adapter/wakeup.h"

/* Submissions and starts are planned for at most this often... */
#define GATHER_SECONDS 0.02
/* ...or, on a long queue, once in this many times as long as a cycle takes. */
#define GATHER_CYCLES 100

static pthread_t thread;
static bool started;
static attach_t *attach;

static void *_work(void *unused)
{
	bool attached = false;

	(void) unused;
	pthread_setname_np(pthread_self(), "hetero");
	for (int taken; !((taken = wakeup_take()) & WAKE_STOP);) {
		double began = ht_clock(CLOCK_THREAD_CPUTIME_ID);
		double next = cycle_run(taken);
		double cost = ht_clock(CLOCK_THREAD_CPUTIME_ID) - began;
		double gather_until = clock_now() + fmax(GATHER_SECONDS,
							 GATHER_CYCLES * cost);

		if (!attached && shared.site) {
			attach(&adapter_hooks);
			attached = true;
		}
		wakeup_sleep(lock_budget_rest(), 0);
		if (wakeup_sleep(next - clock_now(),
				 WAKE_SOON | WAKE_NOW | WAKE_SITE) == WAKE_SOON)
			wakeup_sleep(fmin(gather_until, next) - clock_now(),
				     WAKE_NOW | WAKE_SITE);
	}
	attach(NULL);
	cycle_finish();
	log_forget();
	return NULL;
}

void worker_start(attach_t *attach_hooks)
{
	int failure;

	attach = attach_hooks;
	clock_start();
	lock_budget_start();
	wakeup_open();
	failure = pthread_create(&thread, NULL, _work, NULL);
	started = !failure;
	if (failure)
		error("hetero: cannot start its thread (%s), so Slurm "
		      "schedules as stock",
		      strerror(failure));
}

void worker_stop(void)
{
	if (!started)
		return;
	wakeup_send(WAKE_STOP);
	pthread_join(thread, NULL);
	wakeup_close();
	started = false;
}
