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
/*
 * Updates and held submissions call no hook, so they are looked for this
 * often...
 */
#define POLL_SECONDS 0.5
/*
 * ...or, where cycles are costly, so that looking leaves most of the budgets
 * for news.
 */
#define POLL_CYCLES 300
#define LONGEST_POLL_SECONDS 4.0
#define AVERAGED_CYCLES 16

static pthread_t thread;
static bool started;
static attach_t *attach;

static void *_work(void *unused)
{
	bool attached = false;
	double usual_cost = 0, gather_until = 0;

	(void) unused;
	pthread_setname_np(pthread_self(), "hetero");
	for (int taken; !((taken = wakeup_take()) & WAKE_STOP);) {
		double began = ht_clock(CLOCK_THREAD_CPUTIME_ID);
		double next = cycle_run(
			taken,
			fmin(LONGEST_POLL_SECONDS,
			     fmax(POLL_SECONDS, POLL_CYCLES * usual_cost)));
		double cost = ht_clock(CLOCK_THREAD_CPUTIME_ID) - began;

		usual_cost += (cost - usual_cost) / AVERAGED_CYCLES;
		/*
		 * A lone submission is planned at once, before Slurm's next
		 * pass.
		 */
		if (taken & WAKE_SOON)
			gather_until = clock_now() + fmax(GATHER_SECONDS,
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
