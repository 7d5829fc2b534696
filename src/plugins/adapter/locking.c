/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/locking.h"

#include <math.h>
#include <sched.h>

#include "src/common/base/clock.h"
#include "src/plugins/adapter/budget.h"
#include "src/plugins/adapter/persistence.h"

#define HOLD_SECONDS 0.001
/*
 * One hold that the kernel has interrupted must not stop all planning for long.
 */
#define LONGEST_REST_SECONDS 0.5
#define FRESH_SECONDS 0.0005

static slurmctld_lock_t locks = {
	.conf = READ_LOCK,
	.job = WRITE_LOCK,
	.node = READ_LOCK,
	.part = READ_LOCK,
	.fed = READ_LOCK,
};

_Thread_local bool locks_held;

static budget_t lock_budget = { .share = 0.015, .burst = 0.03 };
static budget_t cpu_budget = { .share = 0.05, .burst = 0.2 };
static double hold_began, paced_at, cpu_at_pacing, cpu_at_yield;

void lock_budget_start(void)
{
	paced_at = ht_monotonic();
	cpu_at_pacing = cpu_at_yield = 0;
	lock_budget.credit = lock_budget.burst;
	cpu_budget.credit = cpu_budget.burst;
}

/*
 * On a busy CPU, a thread that has run a while would lose it with the locks
 * held.
 */
static void _give_way(void)
{
	double cpu = ht_clock(CLOCK_THREAD_CPUTIME_ID);

	if (cpu - cpu_at_yield < FRESH_SECONDS)
		return;
	cpu_at_yield = cpu;
	sched_yield();
}

static void _begin(lock_level_t node_lock)
{
	ASSERT(!locks_held);
	_give_way();
	locks.node = node_lock;
	lock_slurmctld(locks);
	locks_held = true;
	hold_began = ht_monotonic();
}

void lock_hold_begin(void)
{
	_begin(READ_LOCK);
}

void lock_hold_begin_update(void)
{
	_begin(WRITE_LOCK);
}

bool lock_hold_is_over(void)
{
	return ht_monotonic() - hold_began > HOLD_SECONDS;
}

void lock_hold_end(void)
{
	double held = ht_monotonic() - hold_began;

	locks_held = false;
	unlock_slurmctld(locks);
	lock_budget.credit -= held;
	persistence_count_lock_time(held);
}

double lock_budget_rest(void)
{
	double now = ht_monotonic(), elapsed = now - paced_at,
	       cpu = ht_clock(CLOCK_THREAD_CPUTIME_ID);

	cpu_budget.credit -= cpu - cpu_at_pacing;
	cpu_at_pacing = cpu;
	paced_at = now;
	budget_earn(&lock_budget, elapsed);
	budget_earn(&cpu_budget, elapsed);
	return fmax(fmin(budget_wait(&lock_budget, 0), LONGEST_REST_SECONDS),
		    budget_wait(&cpu_budget, 0));
}
