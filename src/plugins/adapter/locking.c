/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin's clock, and the worker's rationed use of Slurm's locks. */
#include "src/plugins/adapter/adapter.h"

#include <math.h>
#include <sched.h>

#include "src/common/base/clock.h"
#include "src/plugins/adapter/budget.h"

#define SLICE_SECONDS 0.001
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
static double epoch, slice_began, paced_at, cpu_at_pacing, cpu_at_yield;

void clock_start(void)
{
	paced_at = ht_monotonic();
	epoch = ht_wall_time() - paced_at;
	cpu_at_pacing = cpu_at_yield = 0;
	lock_budget.credit = lock_budget.burst;
	cpu_budget.credit = cpu_budget.burst;
}

double clock_now(void)
{
	return epoch + ht_monotonic();
}

double clock_jump(void)
{
	return round(ht_wall_time() - clock_now());
}

/* On a busy CPU, a thread that has run a while would lose it with the locks
 * held. */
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
	slice_began = ht_monotonic();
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
	return ht_monotonic() - slice_began > SLICE_SECONDS;
}

void lock_hold_end(void)
{
	double held = ht_monotonic() - slice_began;

	locks_held = false;
	unlock_slurmctld(locks);
	lock_budget.credit -= held;
	persistence_count_lock_time(held);
}

double pace_rest(void)
{
	double now = ht_monotonic(), elapsed = now - paced_at,
	       cpu = ht_clock(CLOCK_THREAD_CPUTIME_ID);

	cpu_budget.credit -= cpu - cpu_at_pacing;
	cpu_at_pacing = cpu;
	paced_at = now;
	budget_earn(&lock_budget, elapsed);
	budget_earn(&cpu_budget, elapsed);
	return fmax(budget_wait(&lock_budget, 0), budget_wait(&cpu_budget, 0));
}
