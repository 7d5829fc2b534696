/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/wakeup.h"

#include <math.h>
#include <pthread.h>

#include "src/common/base/clock.h"

/* A leaf: nothing else is locked while this is held. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken;
static int reasons;
static int awaited;

void wakeup_send(int reason)
{
	pthread_mutex_lock(&mutex);
	reasons |= reason;
	if (reason & awaited)
		pthread_cond_signal(&woken);
	pthread_mutex_unlock(&mutex);
}

int wakeup_sleep(double seconds, int early_for)
{
	double until = ht_monotonic() + seconds;
	struct timespec deadline = { (time_t) until,
				     (long) ((until - floor(until)) * 1e9) };
	int pending;

	pthread_mutex_lock(&mutex);
	awaited = early_for | WAKE_STOP;
	while ((seconds > 0) && !(reasons & awaited) &&
	       !pthread_cond_timedwait(&woken, &mutex, &deadline))
		continue;
	awaited = 0;
	pending = reasons;
	pthread_mutex_unlock(&mutex);
	return pending;
}

int wakeup_take(void)
{
	int taken;

	pthread_mutex_lock(&mutex);
	taken = reasons;
	reasons &= WAKE_STOP;
	pthread_mutex_unlock(&mutex);
	return taken;
}

/* Not pthread_cond_clockwait(): old C libraries and libfaketime lack it. */
void wakeup_open(void)
{
	pthread_condattr_t attributes;

	reasons = 0;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&woken, &attributes);
	pthread_condattr_destroy(&attributes);
}

void wakeup_close(void)
{
	pthread_cond_destroy(&woken);
}
