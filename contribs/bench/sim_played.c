/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contribs/bench/sim_bench.h"
#include "src/shetero/formats/source.h"

/*
 * A launch takes a tenth of a real second, under a clock that is 60 times too
 * fast.
 */
#define LAUNCH_SECONDS 6

static const char help[] = "Usage: sim_played SLURM_CONF JOBS\n\n"
			   "Simulates the jobs that \"contribs/play --list\" "
			   "prints for the GPU centre.\n"
			   "Prints the later half's mean turnaround under "
			   "tuned stock and hetero.\n";

static const float *_speeds(trace_t *trace, const json_object *by_type)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	float *speeds =
		pool_alloc(&trace->pool, cluster->class_count, sizeof(*speeds));

	for (int c = 0; c < cluster->class_count; c++)
		speeds[c] = (float) ht_json_get_number(
			by_type,
			cluster->classes[c].gpus->type + strlen("gpu:"), 0);
	return speeds;
}

static bool _add_job(trace_t *trace, unsigned line, const json_object *json)
{
	const char *kind = ht_json_get_text(json, "kind");
	char user[32];

	snprintf(user, sizeof(user), "%g", ht_json_get_number(json, "user", 0));
	return kind &&
	       trace_add(
		       trace,
		       (trace_job_t){
			       .id = line,
			       .line = line,
			       .user = trace_user(trace, user),
			       .kind = trace_text(trace, kind),
			       .submit =
				       ht_json_get_number(json, "arrival", NAN),
			       .work = ht_json_get_number(json, "work", NAN),
			       .state = HT_COMPLETED,
			       .speeds = _speeds(
				       trace, ht_json_member(json, "speeds",
							     json_type_object)),
			       .limit = (float) (60 * ceil(ht_json_get_number(
								   json,
								   "limit", 0) /
							   60)),
			       .needs = trace_recorded_needs(
				       trace, line,
				       (job_spec_t){ .request.gpu = "gpu" },
				       (trace_totals_t){ .nodes = 1,
							 .cpus = 1,
							 .gpus = 1 }) },
		       NULL, 0);
}

static double _later_turnaround(const trace_t *trace, policy_t policy)
{
	job_result_t *results = ht_alloc(trace->job_count, sizeof(*results));
	size_t first = trace->job_count / 2;
	double sum = 0;

	free(replay_run(&(replay_t){ .trace = trace,
				     .policy = policy,
				     .launch = LAUNCH_SECONDS,
				     .tick = 1,
				     .results = results })
		     .users);
	for (size_t i = first; i < trace->job_count; i++)
		sum += results[i].end - trace->jobs[i].submit;
	free(results);
	return sum / (double) (trace->job_count - first);
}

int main(int argc, char **argv)
{
	site_t site = { 0 };
	trace_t trace = { .site = &site };
	unsigned number = 0;
	source_t source;
	ht_error_t error;

	cli_option(argc, argv, "", (const struct option[]){ { 0 } }, help);
	if (optind + 2 != argc)
		cli_usage_error("name a slurm.conf and a list of jobs");
	if (site_load_conf(&site, argv[optind], &cli_warnings, &error) ||
	    source_read(&source, argv[optind + 1], TRACE_MAX_BYTES, &error))
		cli_die("%s", error.text);
	for (char *rest = source.text, *line;
	     (line = trace_next_line(&rest, &number));) {
		json_object *json = json_tokener_parse(line);

		if (!_add_job(&trace, number, json))
			cli_die("%s:%u: no job of this centre",
				argv[optind + 1], number);
		json_object_put(json);
	}
	trace_finish(&trace);
	printf("%.1f %.1f\n", _later_turnaround(&trace, POLICY_TUNED),
	       _later_turnaround(&trace, POLICY_HETERO));
	trace_free(&trace);
	site_free(&site);
	free(source.text);
	return EXIT_SUCCESS;
}
