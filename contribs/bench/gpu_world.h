/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs and nodes of sim_gpus; doc/benchmarks.md describes them. */
#pragma once

#include "contribs/bench/sim_bench.h"
#include "src/common/base/random.h"

#define TYPES 3
#define TYPE_GPUS 40
#define WIDTHS 4 /* jobs have 1, 2, 4 or 8 GPUs */
#define USERS 13
#define KINDS (2 * USERS)
#define WIDE_SHARE 0.3

static const char *const type_names[TYPES] = { "k80", "p100", "v100" };

typedef struct {
	char name[64];
	double speeds[WIDTHS][TYPES]; /* 0 where it does not run */
	bool can_be_wide;
} gpu_kind_t;

typedef struct {
	gpu_kind_t kinds[KINDS];
	double factors[TYPES];
	double spread; /* of the logarithms of a kind's run times */
	bool unequal_users; /* the k-th submits 1/k as often as the first */
	bool at_factors; /* no kind has speeds of its own */
	/*
	 * The first user's hints say a tenth of the truth, or the jobs change.
	 */
	bool lies;
	bool changes;
	site_t site;
} gpu_world_t;

static inline void world_read_kinds(gpu_world_t *world, const char *path)
{
	FILE *file = fopen(path, "r");
	char line[256];
	int count = 0;

	if (!file)
		cli_die("cannot read %s", path);
	for (unsigned number = 1; fgets(line, sizeof(line), file); number++) {
		char *rest = line, *name = strsep(&rest, ",");
		int kind = 0, width;

		if (!rest || (*name == '#') || !strcmp(name, "kind"))
			continue;
		while ((kind < count) &&
		       (strcmp(world->kinds[kind].name, name) != 0))
			kind++;
		width = ilogb(strtod(rest, &rest));
		if ((kind == KINDS) || (width < 0) || (width >= WIDTHS))
			cli_die("%s:%u: expected 26 kinds, of 1 to 8 GPUs",
				path, number);
		count = HT_MAX(count, kind + 1);
		snprintf(world->kinds[kind].name, sizeof(world->kinds->name),
			 "%.63s", name);
		world->kinds[kind].can_be_wide |= (width > 0);
		for (int type = 0; (type < TYPES) && (*rest == ','); type++)
			world->kinds[kind].speeds[width][type] =
				strtod(rest + 1, &rest);
	}
	fclose(file);
	if (count != KINDS)
		cli_die("%s has %d kinds, not %d", path, count, KINDS);
}

/* A type's factor is the geometric mean of the kinds' speeds on one GPU. */
static inline void world_make_site(gpu_world_t *world, const char *parameters)
{
	ht_error_t nodes = { "GresTypes=gpu\n" };

	for (int type = 0; type < TYPES; type++) {
		const char *name = type_names[type];

		world->factors[type] = 1;
		for (int kind = 0; kind < KINDS; kind++)
			world->factors[type] *=
				pow(world->kinds[kind].speeds[0][type],
				    1.0 / KINDS);
		ht_error_set(&nodes,
			     "%sNodeName=%s-[1-%d] CPUs=8 Gres=gpu:%s:8 "
			     "Features=%s\n",
			     nodes.text, name, TYPE_GPUS / 8, name, name);
	}
	{
		char *all = ht_format("hetero_gres=gpu:k80:%f,hetero_gres=gpu:"
				      "p100:%f,hetero_gres=gpu:v100:%f,%s",
				      world->factors[0], world->factors[1],
				      world->factors[2], parameters);

		bench_parse_site(&world->site, nodes.text, all);
		free(all);
	}
}

static inline int world_class(const gpu_world_t *world, int type)
{
	return world->site.cluster.nodes[type * TYPE_GPUS / 8].class_index;
}

static inline uint32_t world_draw_user(const gpu_world_t *world,
				       ht_random_t *random)
{
	for (;;) {
		uint32_t user = ht_random_below(random, USERS);

		if (!world->unequal_users || !ht_random_below(random, user + 1))
			return user;
	}
}

/* Two, four and eight GPUs are as 2 : 3 : 1. */
static inline int world_draw_width(const gpu_world_t *world,
				   const gpu_kind_t *kind, ht_random_t *random)
{
	static const int widths[] = { 1, 1, 2, 2, 2, 3 };
	double wide_kinds = 0;

	for (int i = 0; i < KINDS; i++)
		wide_kinds += world->kinds[i].can_be_wide;
	return (kind->can_be_wide &&
		(ht_random_between(random, 0, wide_kinds / KINDS) < WIDE_SHARE))
		       ? widths[ht_random_below(random, HT_COUNT(widths))]
		       : 0;
}

/* A speed of 0 becomes a constraint. The limit goes by the slowest type. */
static inline void world_add_job(const gpu_world_t *world, trace_t *trace,
				 trace_job_t job, const gpu_kind_t *kind,
				 ht_random_t *random)
{
	int width = world_draw_width(world, kind, random);
	const double *own =
		world->at_factors ? world->factors : kind->speeds[width];
	float *speeds = pool_alloc(&trace->pool, TYPES, sizeof(*speeds));
	ht_error_t allowed = { "" };
	double slowest = INFINITY;

	for (int type = 0; type < TYPES; type++) {
		speeds[world_class(world, type)] = (float) own[type];
		if (own[type] <= 0)
			continue;
		slowest = fmin(slowest, own[type]);
		ht_error_set(&allowed, "%s|%s", allowed.text, type_names[type]);
	}
	job.speeds = speeds;
	job.limit = (float) (job.work / slowest *
			     exp(ht_random_between(random, log(1.5), log(10))));
	job.needs = trace_recorded_needs(
		trace, 0,
		(job_spec_t){ .request.gpu = "gpu",
			      .constraint = allowed.text + 1 },
		(trace_totals_t){
			.nodes = 1, .cpus = 1 << width, .gpus = 1 << width });
	trace_add(trace, job, NULL, 0);
}

/* The jobs arrive at a mean of one a second; the caller stretches that. */
static inline trace_t world_trace(const gpu_world_t *world, uint64_t seed,
				  uint32_t jobs)
{
	trace_t trace = { .site = &world->site };
	ht_random_t random = { seed };
	const gpu_kind_t *kinds[KINDS];
	double means[KINDS], now = 0;

	for (int i = 0; i < KINDS; i++) {
		size_t place = ht_random_below(&random, i + 1);

		kinds[i] = &world->kinds[i];
		kinds[i] = kinds[place];
		kinds[place] = &world->kinds[i];
		means[i] = 60 *
			   pow(10, ht_random_below(&random, 5)
					   ? ht_random_between(&random, 1.5, 3)
					   : ht_random_between(&random, 3, 4));
	}
	for (char name[] = "a"; *name < 'a' + USERS; (*name)++)
		trace_user(&trace, name);
	for (uint32_t id = 1; id <= jobs; id++) {
		uint32_t user = world_draw_user(world, &random);
		size_t named = (2 * user) + ht_random_below(&random, 2),
		       real = named;
		trace_job_t job = { .id = id,
				    .user = user,
				    .state = HT_COMPLETED,
				    .kind = (named % 2) ? "odd" : "even" };

		/* Every 2,000 jobs, the names come to stand for other work. */
		if (world->changes && !user)
			real = (named + (2 * (size_t) (id / 2000))) %
			       (size_t) KINDS;
		job.submit = now -= log1p(-ht_random_between(&random, 0, 1));
		job.work = means[real] *
			   exp(world->spread * (ht_random_normal(&random) -
						(world->spread / 2)));
		if (world->lies && !user)
			job.hint = (float) (job.work / 10);
		world_add_job(world, &trace, job, kinds[real], &random);
	}
	trace_finish(&trace);
	return trace;
}
