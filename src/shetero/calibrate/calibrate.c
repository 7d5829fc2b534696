/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/calibrate/calibrate.h"

#include <stdlib.h>

#include "src/shetero/calibrate/measure.h"
#include "src/shetero/calibrate/report.h"
#include "src/shetero/calibrate/targets.h"
#include "src/shetero/cli.h"
#include "src/shetero/slurm/site_live.h"

int calibrate_run(calibration_t *calibration, table_t *table, bool with_lines)
{
	int status = EXIT_SUCCESS;
	site_t site = { 0 };
	ht_error_t error;

	if (getenv("SLURM_JOB_ID"))
		cli_die("this needs a job of its own on each node; run it "
			"outside an allocation, or add --local");
	if (site_load_live(&site, &cli_warnings, &error))
		cli_die("%s", error.text);
	calibrate_choose_targets(calibration, &site);
	calibrate_measure(calibration);
	for (size_t i = 0; i < calibration->target_count; i++) {
		const calibrate_target_t *target = &calibration->targets[i];

		if (!target->failure)
			continue;
		cli_warn("%s was not measured: %s", target->name,
			 target->failure);
		status = EXIT_FAILURE;
		if (target == calibration->reference) {
			cli_warn("without it, the factors are relative to the "
				 "slowest");
			calibration->reference = NULL;
		}
	}
	calibrate_report(calibration, table, with_lines);
	for (size_t i = 0; i < calibration->target_count; i++) {
		free(calibration->targets[i].partition);
		free(calibration->targets[i].failure);
	}
	free(calibration->targets);
	site_free(&site);
	return status;
}
