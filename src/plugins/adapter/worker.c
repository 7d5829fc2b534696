/* SPDX-License-Identifier: GPL-2.0-or-later */
/* hetero's thread: when it runs a cycle, and when it sleeps. */
#include "src/plugins/adapter/adapter.h"

#include <math.h>
#include <pthread.h>

#include "src/common/base/clock.h"

/* Submissions and starts are planned for at most this often... */
#define GATHER_SECONDS 0.02
/* ...or, on a long queue, once in this many times as long as a cycle takes. */
#define GATHER_CYCLES 100
#define STOP 8

static pthread_t thread;
static bool started;
static attach_t *attach;

/* A leaf: nothing else is locked while this is held. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken;
static int reasons;
static int awaited;

void worker_wake(int reason)
{
	pthread_mutex_lock(&mutex);
	reasons |= reason;
	if (reason & awaited)
		pthread_cond_signal(&woken);
	pthread_mutex_unlock(&mutex);
}

/* Gives the reasons that are pending when it ends. */
static int _sleep(double seconds, int early_for)
{
	double until = ht_monotonic() + seconds;
	struct timespec deadline = { (time_t) until,
				     (long) ((until - floor(until)) * 1e9) };
	int pending;

	pthread_mutex_lock(&mutex);
	awaited = early_for | STOP;
	while ((seconds > 0) && !(reasons & awaited) &&
	       !pthread_cond_timedwait(&woken, &mutex, &deadline))
		continue;
	awaited = 0;
	pending = reasons;
	pthread_mutex_unlock(&mutex);
	return pending;
}

static int _take_reasons(void)
{
	int taken;

	pthread_mutex_lock(&mutex);
	taken = reasons;
	reasons &= STOP;
	pthread_mutex_unlock(&mutex);
	return taken;
}

static void *_work(void *unused)
{
	bool attached = false;

	(void) unused;
	pthread_setname_np(pthread_self(), "hetero");
	for (int taken; !((taken = _take_reasons()) & STOP);) {
		double began = ht_clock(CLOCK_THREAD_CPUTIME_ID);
		double next = cycle_run(taken);
		double cost = ht_clock(CLOCK_THREAD_CPUTIME_ID) - began;
		double gather_until = clock_now() + fmax(GATHER_SECONDS,
							 GATHER_CYCLES * cost);

		if (!attached && shared.site) {
			attach(&adapter_hooks);
			attached = true;
		}
		_sleep(pace_rest(), 0);
		if (_sleep(next - clock_now(),
			   WAKE_SOON | WAKE_NOW | WAKE_SITE) == WAKE_SOON)
			_sleep(fmin(gather_until, next) - clock_now(),
			       WAKE_NOW | WAKE_SITE);
	}
	attach(NULL);
	cycle_finish();
	log_forget();
	return NULL;
}

/* Not pthread_cond_clockwait(): old C libraries and libfaketime lack it. */
static void _init_woken(void)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&woken, &attributes);
	pthread_condattr_destroy(&attributes);
}

void worker_start(attach_t *attach_hooks)
{
	int failure;

	attach = attach_hooks;
	reasons = 0;
	clock_start();
	_init_woken();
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
	worker_wake(STOP);
	pthread_join(thread, NULL);
	pthread_cond_destroy(&woken);
	started = false;
}
