/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A step that names a node waits for it even while others are free. So a step
 * is given nodes only if it is sure to start on them at once: they have room,
 * and no step that is left to Slurm can get there first.
 */
#include "src/shetero/runner/plain/place.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/clock.h"
#include "src/common/base/text.h"
#include "src/shetero/formats/hostlist.h"
#include "src/shetero/runner/plain/controller.h"
#include "src/shetero/runner/plain/request.h"
#include "src/shetero/runner/several_nodes.h"

/* The most that a step is given to reach the controller, and to leave it. */
#define ARRIVAL_SECONDS 1.0
#define DEPARTURE_SECONDS 0.2
#define POLL_MICROSECONDS 10000

typedef struct {
	uint32_t cpus;
	uint64_t memory_mb;
} held_t;

/* One that its parent has yet to reap has ended too. */
static bool _has_ended(pid_t pid)
{
	char *path = ht_format("/proc/%d/cwd", (int) pid), first;
	bool ended = readlink(path, &first, 1) < 0;

	free(path);
	return ended;
}

static void _forget_ended(step_ledger_t *ledger)
{
	for (size_t i = ledger->step_count; i--;)
		if (!ledger_from_controller(&ledger->steps[i]) &&
		    _has_ended(ledger->steps[i].srun))
			ledger_remove_step(ledger, i);
}

static int _poll_steps(step_ledger_t *ledger, const char *job_id,
		       ht_error_t *error)
{
	usleep(POLL_MICROSECONDS);
	_forget_ended(ledger);
	return controller_read_steps(ledger, job_id, error);
}

/* In a sequence, the last step may outlive its srun for a moment. */
static bool _all_are_leaving(const step_ledger_t *ledger)
{
	for (size_t i = 0; i < ledger->step_count; i++)
		if (!ledger->steps[i].srun ||
		    !_has_ended(ledger->steps[i].srun))
			return false;
	return ledger->step_count;
}

static bool _any_is_arriving(const step_ledger_t *ledger)
{
	for (size_t i = 0; i < ledger->step_count; i++)
		if ((ledger->steps[i].state == STEP_PLACED) &&
		    (fabs(ht_wall_time() - ledger->steps[i].since) <
		     ARRIVAL_SECONDS))
			return true;
	return false;
}

static double _speed(const ledger_node_t *node, const step_request_t *request)
{
	return (node->gpus && !request->without_gres) ? node->gpu_factor
						      : node->factor;
}

/* Slurm alone knows how a step's GPUs would fit nodes of unlike counts. */
static bool _may_gain(const step_ledger_t *ledger,
		      const step_request_t *request)
{
	const char *listed = getenv("SLURM_JOB_NODELIST");
	const char *nodes = ledger->job ? strchr(ledger->job, ' ') : NULL;
	bool mixed = false;

	if (!listed || !nodes || (strcmp(listed, nodes + 1) != 0))
		return false;
	for (size_t i = 0; i < ledger->node_count; i++) {
		const ledger_node_t *node = &ledger->nodes[i];

		if (!request->without_gres &&
		    ((node->gpus != ledger->nodes->gpus) ||
		     (request->asks.gpus && !node->gpus)))
			return false;
		mixed |=
			_speed(node, request) != _speed(ledger->nodes, request);
	}
	return mixed;
}

/* Steps that waited for the lock share an answer that is newer than they. */
static int _update(step_ledger_t *ledger, const step_request_t *request,
		   const char *job_id, double began, ht_error_t *error)
{
	double now = ht_wall_time();
	int rc;

	if ((ledger->asked > began) && (ledger->asked <= now))
		return 0;
	rc = controller_read_nodes(ledger, job_id, error);
	if (rc || !_may_gain(ledger, request))
		return rc;
	ledger->asked = now;
	rc = controller_read_steps(ledger, job_id, error);
	while (!rc && _all_are_leaving(ledger) &&
	       (ht_wall_time() < now + DEPARTURE_SECONDS))
		rc = _poll_steps(ledger, job_id, error);
	return rc;
}

/* Slurm may give a step whole cores. 0 stands for all of the node's CPUs. */
static uint32_t _held_cpus(const ledger_node_t *node, uint32_t cpus)
{
	uint32_t threads = HT_MAX(node->threads, 1);

	return cpus ? HT_MIN((cpus + threads - 1) / threads * threads,
			     node->cpus)
		    : node->cpus;
}

/* False if a step may yet take any of the nodes. */
static bool _count_use(const step_ledger_t *ledger, held_t *use)
{
	ht_map_t by_name = { 0 };
	bool known = true;

	for (size_t i = 0; i < ledger->node_count; i++)
		ht_map_put(&by_name, HT_TEXT_KEY(ledger->nodes[i].name),
			   &use[i]);
	for (size_t i = 0; known && (i < ledger->step_count); i++) {
		const ledger_step_t *step = &ledger->steps[i];
		hostlist_t list = { 0 };
		ht_error_t error;

		known = ((step->state == STEP_PLACED) ||
			 (step->state == STEP_RUNNING)) &&
			!hostlist_expand(&list, step->nodes, &error);
		for (size_t n = 0; known && (n < list.count); n++) {
			held_t *used = ht_map_get(&by_name,
						  HT_TEXT_KEY(list.names[n]));

			if (!used)
				continue;
			used->cpus += _held_cpus(&ledger->nodes[used - use],
						 step->cpus);
			used->memory_mb += step->memory_mb;
		}
		hostlist_free(&list);
	}
	ht_map_clear(&by_name, NULL);
	return known;
}

static uint64_t _memory(const ledger_node_t *node,
			const step_request_t *request)
{
	const ht_request_t *asks = &request->asks;

	if (!node->memory_mb || !asks->memory_per)
		return node->memory_mb;
	return asks->memory_mb * ((asks->memory_per == HT_PER_CPU)
					  ? _held_cpus(node, request->node_cpus)
					  : 1);
}

/* Steps' GRES are not counted, so a node that has any takes one at a time. */
static bool _shares(const ledger_node_t *node, const step_request_t *request)
{
	return request->exact && (request->nodes == 1) && !node->has_gres;
}

static bool _fits(const ledger_node_t *node, const held_t *used,
		  const step_request_t *request)
{
	return (request->node_cpus <= node->cpus) &&
	       (!used->cpus || _shares(node, request)) &&
	       (used->cpus + _held_cpus(node, request->node_cpus) <=
		node->cpus) &&
	       (!node->memory_mb ||
		(used->memory_mb + _memory(node, request) <= node->memory_mb));
}

static void _choose(const step_ledger_t *ledger, const step_request_t *request,
		    ledger_step_t *step)
{
	held_t *use = ht_alloc(ledger->node_count, sizeof(*use));
	step_candidate_t *candidates =
		ht_alloc(ledger->node_count, sizeof(*candidates));
	step_choice_t best = { .nodes = ht_alloc(request->nodes,
						 sizeof(uint32_t)) };
	bool known = _count_use(ledger, use);
	size_t count = 0;

	for (size_t i = 0; known && (i < ledger->node_count); i++)
		if (_fits(&ledger->nodes[i], &use[i], request))
			candidates[count++] = (step_candidate_t){
				.node = i,
				.speed = _speed(&ledger->nodes[i], request),
			};
	choose_step_nodes(candidates, count, request->nodes, 1, &best);
	for (size_t i = 0; isfinite(best.end) && (i < request->nodes); i++) {
		const ledger_node_t *node = &ledger->nodes[best.nodes[i]];

		step->state = STEP_PLACED;
		ht_append_item(&step->nodes, ",", "%s", node->name);
		step->cpus = _shares(node, request) ? request->node_cpus : 0;
		step->memory_mb = _memory(node, request);
	}
	free(best.nodes);
	free(candidates);
	free(use);
}

/* Where the user and the site have both turned it on, an srun comes twice. */
static bool _has_entry(const step_ledger_t *ledger, pid_t srun)
{
	for (size_t i = 0; i < ledger->step_count; i++)
		if (ledger->steps[i].srun == srun)
			return true;
	return false;
}

static uint64_t _number(const char *variable)
{
	const char *text = getenv(variable);
	uint64_t number;

	return (text && ht_parse_unsigned(text, &number)) ? number : 0;
}

int place_step(pid_t srun, int argc, char **argv, char **nodes,
	       ht_error_t *error)
{
	const char *job_id = getenv("SLURM_JOB_ID");
	uint64_t job_nodes = _number("SLURM_JOB_NUM_NODES");
	ledger_step_t step = { .state = STEP_UNPLACED, .srun = srun };
	double began = ht_wall_time();
	step_request_t request;
	step_ledger_t ledger;
	int rc;

	*nodes = NULL;
	if (!job_id || !_number("SLURM_JOB_ID") || (job_nodes < 2))
		return 0;
	rc = ledger_open(&ledger, _number("SLURM_JOB_ID"), error);
	_forget_ended(&ledger);
	if (rc || _has_entry(&ledger, srun))
		goto done;
	if (step_request_read(&request, argc, argv) &&
	    (request.nodes < job_nodes) &&
	    !(rc = _update(&ledger, &request, job_id, began, error)) &&
	    _may_gain(&ledger, &request))
		_choose(&ledger, &request, &step);
	while (!rc && !step.nodes && _any_is_arriving(&ledger))
		rc = _poll_steps(&ledger, job_id, error);
	step.since = ht_wall_time();
	HT_PUSH(ledger.steps, ledger.step_count, step);
	if (!rc && !(rc = ledger_save(&ledger, error)))
		*nodes = ht_strdup(step.nodes);
done:
	ledger_close(&ledger);
	return rc;
}
