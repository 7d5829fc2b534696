/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contribs/bench/sim_bench.h"

static const char help[] = "Usage: sim_alone DAX_DIRECTORY [PARAMETERS]\n"
			   "\n"
			   "Simulates each of ten Pegasus workflows alone on "
			   "the reference cluster,\n"
			   "and prints hetero's makespan over tuned stock's.\n";

static const char *const names[] = { "Montage_25",     "Montage_100",
				     "CyberShake_30",  "CyberShake_100",
				     "Sipht_30",       "Sipht_100",
				     "Epigenomics_24", "Epigenomics_100",
				     "Inspiral_30",    "Inspiral_100" };

static const struct {
	const char *title;
	estimates_t estimates;
	int runs;
} columns[] = {
	{ "exact hints", ESTIMATES_EXACT, 1 },
	{ "noisy hints", ESTIMATES_NOISY, 1 },
	{ "inflated limits", ESTIMATES_INFLATED, 1 },
	{ "nothing, first run", ESTIMATES_ABSENT, 1 },
	{ "nothing, third run", ESTIMATES_ABSENT, 3 },
};

/* Of the last run. */
static double _makespan(const site_t *site, const workflow_t *file,
			policy_t policy, size_t column)
{
	stream_t stream = { .files = file,
			    .file_count = 1,
			    .scale = 1,
			    .seed = 1,
			    .estimates = columns[column].estimates };
	trace_t trace = bench_trace(site, &stream);
	replay_t replay = { .trace = &trace,
			    .policy = policy,
			    .history = ht_history_create() };
	outcome_t outcome = { 0 };

	for (int run = 0; run < columns[column].runs; run++) {
		outcome = replay_run(&replay);
		free(outcome.users);
	}
	ht_history_destroy(replay.history);
	trace_free(&trace);
	return outcome.makespan;
}

int main(int argc, char **argv)
{
	double logarithms[HT_COUNT(columns)] = { 0 };
	const size_t count = HT_COUNT(names);
	site_t site;

	cli_option(argc, argv, "", (struct option[]){ { 0 } }, help);
	if ((argc < 2) || (argc > 3))
		cli_usage_error("name the directory of the DAX files");
	bench_site(&site, (double[]){ 1, 1, 2, 4 }, 8, argv[2] ? argv[2] : "");
	printf("| workflow | tuned stock, s |");
	for (size_t c = 0; c < HT_COUNT(columns); c++)
		printf(" %s |", columns[c].title);
	puts("\n|---|---|---|---|---|---|---|");
	for (size_t i = 0; i < HT_COUNT(names); i++) {
		workflow_t file;
		double tuned;

		bench_read(&file, argv[1], names[i]);
		tuned = _makespan(&site, &file, POLICY_TUNED, 0);
		printf("| %s | %.1f |", names[i], tuned);
		for (size_t c = 0; c < HT_COUNT(columns); c++) {
			double ratio =
				_makespan(&site, &file, POLICY_HETERO, c) /
				tuned;

			logarithms[c] += log(ratio);
			printf(" %.2f |", ratio);
		}
		putchar('\n');
		workflow_free(&file);
	}
	printf("| geometric mean | |");
	for (size_t c = 0; c < HT_COUNT(columns); c++)
		printf(" %.3f |", exp(logarithms[c] / (double) count));
	putchar('\n');
	site_free(&site);
	return EXIT_SUCCESS;
}
