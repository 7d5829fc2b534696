/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A plan made for speed is brittle: one late task on a slow node holds up the
 * fast ones. Annealing finds nodes and orders that need less margin. It
 * minimizes log energy plus a penalty on lateness (an augmented Lagrangian).
 */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/random.h"
#include "src/common/plan/lister.h"
#include "src/common/plan/saver.h"

/* (tasks + edges + nodes) x moves */
#define EFFORT 2e7
#define MOVES_A_TASK 1000
#define LEAST_MOVES_A_TASK 4
#define EPOCHS 100
#define BATCHES 4 /* of random runs that judge a move; new ones each epoch */
#define STIFFNESS 5.0
#define HEAT 0.2

typedef struct {
	ht_saver_t *saver;
	ht_random_t random;
	ht_lister_t lister;
	ht_plan_t current;
	ht_plan_t trial;
	ht_slot_t *wanted;
	double *priority;

	/* Set for each epoch. */
	uint32_t first_batch;
	double deviations; /* from the mean makespan to the one that must fit */
	double correction; /* of that makespan, for these batches' bias */
	double price; /* of lateness */
} refiner_t;

typedef struct {
	double mean;
	double deviation;
} moments_t;

/* "makespans" may be NULL. */
static moments_t _sample(const refiner_t *refiner, ht_pacing_t *pacing,
			 uint32_t batches, ht_lanes_t *makespans)
{
	const ht_noise_t *noise = &refiner->saver->noise;
	double sum = 0, squares = 0, runs = batches * HT_LANES;

	for (uint32_t i = 0; i < batches; i++) {
		ht_lanes_t batch = ht_pacing_sample(pacing, noise,
						    (refiner->first_batch + i) %
							    noise->batches);

		for (int lane = 0; lane < HT_LANES; lane++) {
			sum += batch.lane[lane];
			squares += (double) batch.lane[lane] * batch.lane[lane];
		}
		if (makespans)
			makespans[i] = batch;
	}
	return (moments_t){
		sum / runs, sqrt(fmax(0, (squares - (sum * sum / runs)) / runs))
	};
}

static bool _heeds_risk(const ht_saver_t *saver)
{
	return saver->misses < saver->noise.batches * HT_LANES;
}

/* A smooth stand-in for the makespan that only the allowed runs exceed. */
static double _bad_case(const refiner_t *refiner, ht_pacing_t *pacing)
{
	moments_t moments = _sample(refiner, pacing, BATCHES, NULL);

	return moments.mean + (refiner->deviations * moments.deviation);
}

/* As a logarithm; positive if a limit is broken. */
static double _lateness(const refiner_t *refiner, ht_pacing_t *pacing,
			double *joules)
{
	const ht_saver_t *saver = refiner->saver;
	double ratio = ht_pacing_run(pacing, joules) / saver->longest;

	if (_heeds_risk(saver))
		ratio = fmax(ratio, _bad_case(refiner, pacing) *
					    refiner->correction /
					    saver->goal->deadline);
	return log(ratio);
}

static double _cost(const refiner_t *refiner, const ht_plan_t *plan)
{
	ht_pacing_t pacing = ht_pacing_create(plan, refiner->saver->goal);
	double joules, lateness = _lateness(refiner, &pacing, &joules);
	double excess = fmax(0, lateness + (refiner->price / 2 / STIFFNESS));

	ht_pacing_free(&pacing);
	return log(joules) + (STIFFNESS * excess * excess);
}

static int _longest_first(const void *left, const void *right)
{
	return HT_COMPARE(*(const float *) right, *(const float *) left);
}

/* Fits the stand-in to all the random runs. */
static void _calibrate(refiner_t *refiner, ht_pacing_t *pacing)
{
	const ht_saver_t *saver = refiner->saver;
	uint32_t batches = saver->noise.batches;
	float *makespans = ht_alloc(batches, sizeof(ht_lanes_t));
	moments_t all =
		_sample(refiner, pacing, batches, (ht_lanes_t *) makespans);
	double bad_case;

	qsort(makespans, (size_t) batches * HT_LANES, sizeof(float),
	      _longest_first);
	bad_case = makespans[saver->misses];
	refiner->first_batch += BATCHES;
	refiner->deviations =
		all.deviation ? fmax(0, (bad_case - all.mean) / all.deviation)
			      : 0;
	refiner->correction = bad_case / _bad_case(refiner, pacing);
	free(makespans);
}

static void _begin_epoch(refiner_t *refiner)
{
	ht_pacing_t pacing =
		ht_pacing_create(&refiner->current, refiner->saver->goal);

	ht_saver_offer(refiner->saver, &pacing);
	if (_heeds_risk(refiner->saver))
		_calibrate(refiner, &pacing);
	/* It aims a little early, so that most epochs end within the limits. */
	refiner->price =
		fmax(0, refiner->price +
				(STIFFNESS *
				 (_lateness(refiner, &pacing, NULL) + 0.001)));
	ht_pacing_free(&pacing);
}

static size_t _below(refiner_t *refiner, size_t bound)
{
	return ht_random_below(&refiner->random, bound);
}

/* Any of the task's ways, at the step nearest to this speed, if it fits. */
static void _send(refiner_t *refiner, uint32_t task, uint32_t host,
		  double speed, int offset)
{
	const ht_plan_t *plan = &refiner->current;
	const uint32_t *first_way = &plan->dag->first_way[task];
	ht_slot_t slot = refiner->wanted[task];

	if (!offset) {
		slot.host = host;
		slot.way = first_way[0] +
			   _below(refiner, first_way[1] - first_way[0]);
	}
	if (ht_slot_fit(plan, &slot)->pace <= 0)
		return;
	slot.speed =
		ht_step_near(ht_slot_steps(plan, &slot, refiner->saver->goal),
			     speed, offset);
	refiner->wanted[task] = slot;
}

static void _move(refiner_t *refiner)
{
	const ht_plan_t *plan = &refiner->current;
	uint32_t task = _below(refiner, plan->dag->task_count);
	uint32_t other = _below(refiner, plan->dag->task_count);
	const ht_slot_t *mine = &plan->slots[task],
			*theirs = &plan->slots[other];

	switch (_below(refiner, 8)) {
	case 0:
		_send(refiner, task, _below(refiner, plan->machine->host_count),
		      mine->speed, 0);
		break;
	case 1: /* just ahead of the other */
		_send(refiner, task, theirs->host, theirs->speed, 0);
		refiner->priority[task] = nextafter(-theirs->start, INFINITY);
		break;
	case 2:
		refiner->priority[task] = -theirs->start;
		break;
	case 3:
	case 4: /* change places */
		_send(refiner, task, theirs->host, theirs->speed, 0);
		_send(refiner, other, mine->host, mine->speed, 0);
		refiner->priority[task] = -theirs->start;
		refiner->priority[other] = -mine->start;
		break;
	case 5:
		_send(refiner, other, theirs->host, theirs->speed, 1);
		_send(refiner, task, mine->host, mine->speed, -1);
		break;
	default:
		_send(refiner, task, mine->host, mine->speed,
		      _below(refiner, 2) ? 1 : -1);
	}
}

static void _run_epoch(refiner_t *refiner, int moves, double temperature)
{
	ht_span_t tasks = ht_plan_tasks(&refiner->current);
	ht_listing_t listing = { .priority = refiner->priority,
				 .fixed = refiner->wanted };
	double cost = _cost(refiner, &refiner->current);

	while (moves--) {
		double trial_cost;

		ht_slots_copy(refiner->wanted, refiner->current.slots, tasks);
		for (uint32_t task = 0; task < tasks.end; task++)
			refiner->priority[task] = -refiner->wanted[task].start;
		_move(refiner);
		ht_lister_try(&refiner->lister, &listing, refiner->trial.slots);
		trial_cost = _cost(refiner, &refiner->trial);
		if (trial_cost - cost >
		    -temperature *
			    log1p(-ht_random_between(&refiner->random, 0, 1)))
			continue;
		cost = trial_cost;
		ht_slots_copy(refiner->current.slots, refiner->trial.slots,
			      tasks);
	}
}

void ht_saver_refine(ht_saver_t *saver)
{
	const ht_dag_t *dag = saver->best.dag;
	double tasks = dag->task_count;
	double moves = fmin(MOVES_A_TASK * tasks,
			    EFFORT / (tasks + dag->edge_count +
				      saver->best.machine->host_count));
	/* With cubic power, 1% less time takes 2% more energy. */
	refiner_t refiner = { .saver = saver,
			      .random = { saver->planning->seed },
			      .price = 2 };

	if ((moves < LEAST_MOVES_A_TASK * tasks) || (saver->best_joules <= 0))
		return;
	refiner.current = ht_plan_clone(&saver->best);
	refiner.trial = ht_plan_clone(&saver->best);
	refiner.wanted = ht_alloc(dag->task_count, sizeof(ht_slot_t));
	refiner.priority = ht_alloc(dag->task_count, sizeof(double));
	ht_lister_init(&refiner.lister, &refiner.trial);
	refiner.lister.graph = ht_plan_tasks(&refiner.trial);
	for (int epoch = 0; (epoch < EPOCHS) && ht_saver_continues(saver);
	     epoch++) {
		double left = 1 - ((double) epoch / EPOCHS);

		saver->done = 1 - (left / 2);
		_begin_epoch(&refiner);
		_run_epoch(&refiner, (int) (moves / EPOCHS),
			   HEAT * left * left / tasks);
	}
	_begin_epoch(&refiner);
	ht_lister_free(&refiner.lister);
	ht_plan_free(&refiner.current);
	ht_plan_free(&refiner.trial);
	free(refiner.wanted);
	free(refiner.priority);
}
