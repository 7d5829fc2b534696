/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Velarde's array method. An individual gives each task a node; the tasks start
 * in the order of HEFT's ranks. UMDA and the genetic algorithm differ only in
 * how they breed.
 */
#include "src/shetero/planner/evolve.h"

#include <math.h>
#include <stdlib.h>

#include "src/shetero/planner/seeds.h"

#define POPULATION 40
#define MAX_GENERATIONS 100
#define PATIENCE 10 /* generations without a better individual */
#define CROSSOVER_RATE 0.9

typedef struct {
	uint32_t *genes; /* hosts, from the workflow's first task */
	double end;
	uint64_t distance;
	size_t birth; /* breaks ties, so that no qsort() changes the plan */
} individual_t;

typedef struct {
	ht_planner_t *planner;
	ht_list_rule_t rule;
	ht_shortlist_t shortlist;
	uint32_t length;
	size_t births;
	individual_t best; /* the one in the plan; it has no genes */
	individual_t parents[POPULATION]; /* fittest first */
	individual_t children[POPULATION];
} evolution_t;

static int _fittest_first(const void *left, const void *right)
{
	const individual_t *a = left, *b = right;

	if (a->end != b->end)
		return HT_COMPARE(a->end, b->end);
	return (a->distance != b->distance)
		       ? HT_COMPARE(a->distance, b->distance)
		       : HT_COMPARE(a->birth, b->birth);
}

/* Also repairs the genes that name a node where their task cannot run. */
static void _score(evolution_t *evolution, individual_t *individual)
{
	ht_planner_t *planner = evolution->planner;
	ht_plan_t *plan = planner->scheduler.plan;
	ht_span_t workflow = planner->scheduler.workflow;

	memcpy(planner->pins + workflow.first, individual->genes,
	       evolution->length * sizeof(uint32_t));
	individual->end = ht_list_scheduler_try(
		&planner->scheduler, &evolution->rule, planner->trial);
	individual->distance =
		ht_slots_distance(plan, planner->trial, workflow);
	individual->birth = evolution->births++;
	for (uint32_t i = 0; i < evolution->length; i++)
		individual->genes[i] = planner->trial[workflow.first + i].host;
	if (_fittest_first(individual, &evolution->best) < 0) {
		evolution->best = *individual;
		evolution->best.genes = NULL;
		ht_slots_copy(plan->slots, planner->trial, workflow);
	}
}

static size_t _below(evolution_t *evolution, size_t bound)
{
	return ht_random_below(&evolution->planner->random, bound);
}

static void _mutate(evolution_t *evolution, uint32_t *genes, size_t changes)
{
	const ht_shortlist_t *shortlist = &evolution->shortlist;

	while (changes--) {
		size_t at = _below(evolution, evolution->length);

		genes[at] =
			shortlist->hosts[_below(evolution, shortlist->count)];
	}
}

/* The seeds themselves, and then ever more distant mutants of them. */
static void _initial_genes(evolution_t *evolution, size_t index,
			   uint32_t *genes)
{
	ht_planner_t *planner = evolution->planner;
	size_t size = evolution->length * sizeof(*genes);

	if (index < HT_SEED_COUNT) {
		ht_seed_pins(planner, &evolution->shortlist, (int) index);
		memcpy(genes, planner->pins + planner->scheduler.workflow.first,
		       size);
		return;
	}
	memcpy(genes, evolution->children[index % HT_SEED_COUNT].genes, size);
	_mutate(evolution, genes,
		1 + (evolution->length * index / POPULATION / 2));
}

/* Each gene is drawn from its frequencies in the better half. */
static void _sample(evolution_t *evolution, uint32_t *genes)
{
	for (uint32_t i = 0; i < evolution->length; i++)
		genes[i] = evolution->parents[_below(evolution, POPULATION / 2)]
				   .genes[i];
}

static const uint32_t *_tournament(evolution_t *evolution)
{
	size_t one = _below(evolution, POPULATION);
	size_t other = _below(evolution, POPULATION);

	return evolution->parents[HT_MIN(one, other)].genes;
}

/* One-point crossover, and one mutation. */
static void _cross(evolution_t *evolution, uint32_t *genes)
{
	const uint32_t *mother = _tournament(evolution);
	const uint32_t *father = _tournament(evolution);
	size_t cut = evolution->length;

	if (ht_random_between(&evolution->planner->random, 0, 1) <
	    CROSSOVER_RATE)
		cut = _below(evolution, evolution->length);
	for (uint32_t i = 0; i < evolution->length; i++)
		genes[i] = (i < cut) ? mother[i] : father[i];
	_mutate(evolution, genes, 1);
}

/* Gives false if the time ran out. The fittest parent lives on. */
static bool _breed(evolution_t *evolution, int generation)
{
	ht_planner_t *planner = evolution->planner;

	for (size_t i = 0; i < POPULATION; i++) {
		individual_t *child = &evolution->children[i];

		if (!generation)
			_initial_genes(evolution, i, child->genes);
		else if (!i)
			memcpy(child->genes, evolution->parents[0].genes,
			       evolution->length * sizeof(uint32_t));
		else if (planner->planning->method == HT_METHOD_UMDA)
			_sample(evolution, child->genes);
		else
			_cross(evolution, child->genes);
		_score(evolution, child);
		if ((evolution->births >= HT_SEED_COUNT) &&
		    !ht_planner_continues(planner, (double) generation /
							   MAX_GENERATIONS))
			return false;
	}
	qsort(evolution->children, POPULATION, sizeof(individual_t),
	      _fittest_first);
	for (size_t i = 0; i < POPULATION; i++) {
		individual_t parent = evolution->parents[i];

		evolution->parents[i] = evolution->children[i];
		evolution->children[i] = parent;
	}
	return true;
}

void ht_planner_evolve(ht_planner_t *planner)
{
	ht_span_t workflow = planner->scheduler.workflow;
	evolution_t evolution = {
		.planner = planner,
		.rule = ht_planner_rank(planner, HT_METHOD_HEFT),
		.shortlist = ht_shortlist_create(planner),
		.length = workflow.end - workflow.first,
		.best = { .end = INFINITY },
	};
	uint32_t *genes =
		ht_alloc(evolution.length, sizeof(uint32_t) * 2 * POPULATION);

	evolution.rule.pins = planner->pins;
	for (size_t i = 0; i < POPULATION; i++) {
		evolution.parents[i].genes = genes + (2 * i * evolution.length);
		evolution.children[i].genes =
			evolution.parents[i].genes + evolution.length;
	}
	for (int generation = 0;
	     (generation < MAX_GENERATIONS) && _breed(&evolution, generation);
	     generation++)
		if (evolution.births - evolution.best.birth >
		    (size_t) PATIENCE * POPULATION)
			break;
	free(genes);
	free(evolution.shortlist.hosts);
}
