/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arbitrary views, most of which no controller would give, in any order. */
#include "tests/unit/engine_fixture.h"

#define SEEDS 40
#define EVENTS 1500
#define IDS 24
/* Other ids than a storm names, and more, so that no table grows in one. */
#define FIRST_CALM 50
#define LAST_ID 99
#define MAX_NODES 8
#define PICK(array) ((array)[_below(HT_COUNT(array))])

typedef struct {
	ht_settings_t settings;
	ht_cluster_t cluster;
	ht_billing_t billing[HT_MAX_JOB_PARTITIONS];
	bool reach[MAX_NODES];
	ht_site_t site;
} site_t;

static const char *const gpus[] = { "gpu", "gpu:a", "gpu:b" };
static ht_random_t dice;
static site_t *site;

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
#define HEAP_BYTES() __sanitizer_get_current_allocated_bytes()
#endif

static uint32_t _below(size_t bound)
{
	return bound ? ht_random_below(&dice, bound) : 0;
}

static bool _rarely(void)
{
	return one_in(&dice, 10);
}

/* Its names overlap with those of other sites, at other indices. */
static site_t *_draw_site(size_t nodes, size_t partitions)
{
	static const char *const parameters[] = {
		"hetero_variants=yes,hetero_gres=gpu:a:4",
		"hetero_order=heft,hetero_energy=0.5,hetero_variants=yes",
		"hetero_queue=work,hetero_alpha=2,hetero_max_wait=20",
		"hetero_mode=observe,hetero_hints=no",
		"hetero_max_workflow=4,hetero_order=stock",
	};
	static const char *const features[] = { "watts:50", "perf:2,watts:90",
						"perf:8,bw:1M,watts:300" };
	site_t *new = ht_alloc(1, sizeof(*new));
	uint32_t shift = _below(4);
	char name[32];

	ht_settings_parse(&new->settings, PICK(parameters), NULL);
	for (size_t i = 0; i < nodes; i++) {
		ht_node_t *node;

		snprintf(name, sizeof(name), "n%zu", i + shift);
		node = ht_cluster_add_node(&new->cluster, name, PICK(features));
		node->cpus = 1 + _below(4);
		node->weight = _rarely();
		node->memory_mb = 1000;
		node->leaf_switch = (int) _below(3) - 1;
		ht_node_add_gpus(node, PICK(gpus), _below(2));
		new->reach[i] = _below(2);
	}
	for (size_t p = 0; p < partitions; p++) {
		bool *has_node;

		snprintf(name, sizeof(name), "p%zu", (p + shift) % partitions);
		has_node =
			ht_cluster_add_partition(&new->cluster, name)->has_node;
		for (size_t i = 0; i < nodes; i++)
			has_node[i] = _below(4);
		new->billing[p].cpu = 1 + _below(2);
	}
	ht_cluster_classify(&new->cluster, &new->settings, NULL);
	new->site = (ht_site_t){ &new->settings, &new->cluster,
				 _below(2) ? new->billing : NULL };
	return new;
}

static void _free_site(void)
{
	ht_cluster_free(&site->cluster);
	ht_settings_free(&site->settings);
	free(site);
}

static void _reconfigure(size_t nodes, size_t partitions)
{
	site_t *new = _draw_site(nodes, partitions);

	ht_engine_configure(world.engine, &new->site, world.now);
	_free_site();
	site = new;
}

static void _draw_facts(ht_facts_t *facts)
{
	static const ht_state_t states[] = {
		HT_PENDING, HT_PENDING,	  HT_PENDING,	HT_PENDING,
		HT_PENDING, HT_PENDING,	  HT_PENDING,	HT_RUNNING,
		HT_RUNNING, HT_TIMEOUT,	  HT_SUSPENDED, HT_COMPLETED,
		HT_FAILED,  HT_CANCELLED,
	};
	static const uint32_t priorities[] = { 0, 1, 7, 7, 8, UINT32_MAX };

	facts->held = _rarely();
	facts->stalled = _rarely();
	facts->never = _rarely();
	facts->any_of = _rarely();
	facts->singleton = _rarely();
	facts->keeps_position = _rarely();
	facts->fixed_priority = _rarely();
	facts->excluded = _rarely();
	facts->state = PICK(states);
	facts->uid = one_in(&dice, 30) ? _below(3) : (facts->id % 4 == 0);
	facts->array_id = _below(5) ? 0 : _below(4);
	facts->het_id = _rarely() ? _below(6) : 0;
	facts->tasks = facts->array_id ? _below(5) : 0;
	facts->throttle = _below(3);
	facts->submit += ht_random_between(&dice, -100, 5);
	facts->not_before = _rarely() ? (world.now + _below(50)) : 0;
	facts->limit = 60.0 * _below(4);
	facts->priority = PICK(priorities);
	facts->level = _rarely();
	facts->peers = _rarely();
	facts->partition_count = _below(site->cluster.partition_count + 1);
	for (int i = 0; i < facts->partition_count; i++)
		facts->partitions[i] = _below(site->cluster.partition_count);
	facts->reach = _rarely() ? site->reach : NULL;
}

static ht_request_t _random_request(void)
{
	ht_request_t request = {
		.nodes = _rarely() ? _below(4) : 1,
		.tasks = _rarely() ? _below(6) : 0,
		.tasks_per_node = _rarely() ? _below(3) : 0,
		.cpus_per_task = _below(3),
		.memory_mb = _rarely() ? 0 : _below(600),
		.memory_per = PICK(((const uint8_t[]){
			HT_UNSTATED, HT_PER_NODE, HT_PER_CPU, HT_PER_GPU })),
		.gpus = _rarely() ? _below(3) : 0,
		.gpus_per = HT_PER_NODE + _below(3),
		.exclusive = _rarely(),
		.shards = _rarely()
	};

	request.max_nodes = _rarely() ? (request.nodes + _below(2)) : 0;
	snprintf(request.gpu, sizeof(request.gpu), "%s", PICK(gpus));
	return request;
}

static void _tell_anything(uint32_t id)
{
	static const char *const names[] = { NULL, "a", "b" };
	static const char *const comments[] = {
		NULL,
		"hetero:off",
		"hetero:est=1e300,out=1e30",
		"hetero:est=1e-300",
		"hetero-variants/1:c,est=90+g,est=9,gres=gpu:a:1,part=p1",
	};
	test_job_t *job = hinted(draft(id, 1 + _below(500)), "out=9M");
	ht_view_t *view = &job->view;

	_draw_facts(&view->facts);
	view->name = PICK(names);
	if (!_below(3))
		view->comment = PICK(comments);
	view->start = _rarely() ? (world.now - _below(100)) : 0;
	if (_rarely())
		view->progress =
			(ht_workflow_progress_t){ _below(IDS), _below(9), EPOCH,
						  _rarely() };
	view->link_count = _below(2) ? 0 : _below(4);
	for (size_t i = 0; i < view->link_count; i++) {
		bool whole = _rarely();

		job->links[i] = (ht_link_t){ .whole_array = whole };
		job->links[i].id = 1 + _below(whole ? 6 : (IDS + 2));
		job->links[i].type = _below(4);
		job->links[i].state = _rarely() ? _below(3) : HT_LINK_OPEN;
		job->links[i].delay = _rarely() ? 30 : 0;
	}
	view->request = _random_request();
	view->grant_count = _below(3);
	for (size_t i = 0; i < view->grant_count; i++) {
		job->grants[i] = (ht_grant_t){ .node = _below(MAX_NODES),
					       .holds.of[HT_MEMORY] = 300 };
		job->grants[i].holds.of[HT_CPUS] = (int32_t) _below(4);
		job->grants[i].holds.of[HT_FIRST_GPU] = _rarely();
	}
	ht_engine_update(world.engine, view, world.now);
}

/* Whatever it was told, the engine's answers must be safe to act on. */
static void _check_job(uint32_t id)
{
	const ht_advice_t *given = ht_engine_advice(world.engine, id);
	int32_t nodes = (int32_t) site->cluster.node_count;
	ht_note_t said;

	if (!given)
		return;
	assert_false(ht_state_is_final(world.jobs[id].view.facts.state));
	assert_true((given->await_node < nodes) &&
		    (given->preference.first_node < nodes));
	if (ht_engine_explain(world.engine, id, world.now, &said))
		assert_true(isfinite(said.rank) && (said.rank >= 0));
}

static void _plan_and_check(void)
{
	bool queued[LAST_ID + 1] = { false };
	ht_switch_t *switches;
	uint32_t id;

	assert_true(plan().next_plan > world.now);
	for (size_t i = 0; (id = ht_engine_queue_at(world.engine, i)); i++) {
		const ht_facts_t *facts = &world.jobs[id].view.facts;

		assert_true((facts->state == HT_PENDING) && !facts->held);
		assert_false(queued[id]);
		queued[id] = true;
	}
	ht_engine_choose_variants(world.engine, world.now, &switches);
	free(switches);
	for (int urgent = 0; urgent < 2; urgent++)
		while ((id = ht_engine_take_change(world.engine, urgent)))
			_check_job(id);
}

static void _strike(void)
{
	uint32_t id = 1 + _below(IDS), event = _below(100);
	size_t nodes = site->cluster.node_count;

	world.now += _rarely() ? ht_random_between(&dice, -1, 60) : 0;
	if (event < 70)
		_tell_anything(id);
	else if (event < 73)
		ht_engine_forget(world.engine, id, world.now);
	else if (event < 75)
		ht_engine_forbid_wait(world.engine, id, HT_REASON_NODE);
	else if (event < 77)
		_reconfigure(_below(MAX_NODES + 1),
			     _below(HT_MAX_JOB_PARTITIONS + 1));
	else if ((event < 80) && nodes)
		ht_engine_set_node(world.engine, _below(nodes), _below(3));
	else
		_plan_and_check();
	_check_job(id);
}

static void _end_everything(void)
{
	double busy[MAX_NODES];

	for (uint32_t id = 1; id <= LAST_ID; id++)
		ht_engine_forget(world.engine, id, world.now);
	world.now += 100;
	ht_engine_take_usage(world.engine, world.now, busy);
	world.now += 100;
	ht_engine_take_usage(world.engine, world.now, busy);
	for (size_t i = 0; i < site->cluster.node_count; i++)
		assert_false(busy[i] > 0);
	for (uint32_t id = 1; id <= LAST_ID; id++)
		assert_null(ht_engine_advice(world.engine, id));
	assert_true(isinf(plan().next_plan));
	assert_int_equal(ht_engine_queue_at(world.engine, 0), 0);
	assert_int_equal(ht_engine_take_change(world.engine, false), 0);
	assert_int_equal(ht_engine_take_change(world.engine, true), 0);
}

/*
 * Runs one fixed workflow on one fixed site. That brings the engine's lists to
 * the same size each time, so any other difference in the heap is a leftover.
 */
static void _calm_down(void)
{
	dice = (ht_random_t){ 0 };
	_reconfigure(0, 1);
	for (uint32_t id = FIRST_CALM; id <= LAST_ID; id++) {
		test_job_t *job = draft(id, 1);

		job->view.facts.singleton = true;
		job->view.facts.array_id = id;
		ht_request_set(&job->view.request, "gres",
			       gpus[id % HT_COUNT(gpus)], NULL);
		tell(job);
	}
	_plan_and_check();
	assert_int_equal(ht_engine_queue_at(world.engine, 0), FIRST_CALM);
	world.jobs[FIRST_CALM].view.facts.held = true;
	tell(&world.jobs[FIRST_CALM]);
	_end_everything();
}

static void _storm(uint64_t seed, ht_history_t *history)
{
	size_t calm_bytes __attribute__((unused));

	world.now = EPOCH;
	site = _draw_site(0, 0);
	world.engine = ht_engine_create(&site->site, history,
					&(ht_listener_t){ 0 }, world.now);
	_calm_down();
#ifdef HEAP_BYTES
	calm_bytes = HEAP_BYTES();
#endif
	dice = (ht_random_t){ seed };
	for (int i = 0; i < EVENTS; i++)
		_strike();
	/* The others are destroyed in mid-storm, and have a history to grow. */
	if (!history) {
		_end_everything();
		_calm_down();
#ifdef HEAP_BYTES
		assert_int_equal(HEAP_BYTES(), calm_bytes);
#endif
	}
	tear_down(NULL);
	_free_site();
}

TEST(any_views_are_survived_and_leave_nothing_behind)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		ht_history_t *history = (seed % 3) ? NULL : ht_history_create();

		_storm(seed, history);
		if (history)
			ht_history_destroy(history);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(any_views_are_survived_and_leave_nothing_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
