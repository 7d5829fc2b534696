/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/check/check.h"

#include <inttypes.h>
#include <string.h>

#include "src/shetero/check/audit.h"
#include "src/shetero/check/wrappers.h"
#include "src/shetero/cli.h"
#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/slurm/site_live.h"

static void _add_mistake(void *findings, const char *message)
{
	finding_add(findings, FINDING_ERROR, "setting", "%s", message);
}

static void _add_file_warning(void *findings, const char *message)
{
	finding_add(findings, FINDING_WARNING, "file", "%s", message);
}

static void _load_files(check_t *check, const ht_problems_t *mistakes)
{
	conf_t conf = { 0 };
	ht_error_t error;

	if (conf_read(&conf, check->conf,
		      &(ht_problems_t){ _add_file_warning, &check->findings },
		      &error) ||
	    site_from_conf(&check->site, &conf, mistakes, &error))
		cli_die("%s", error.text);
	conf_free(&conf);
}

static void _load_site(check_t *check)
{
	ht_problems_t mistakes = { _add_mistake, &check->findings };
	ht_error_t error = { "scontrol lists none" };

	if (check->conf)
		_load_files(check, &mistakes);
	else if (site_load_live(&check->site, &mistakes, &error) &&
		 !site_value(&check->site, "SLURM_VERSION"))
		cli_die("%s", error.text);
	/* PrivateData may hide them. */
	if (!check->site.cluster.node_count)
		finding_add(&check->findings, FINDING_REMARK, "unreadable",
			    "the nodes were not checked: %s", error.text);
}

static void _add_drift(check_t *check, const drift_t *drift)
{
	finding_add(&check->findings, FINDING_WARNING, "drift",
		    "node %s runs at %.0f%% of the speed that its factor "
		    "states, over %" PRIu64 " jobs: look at the node, or "
		    "measure it again with shetero calibrate",
		    drift->node, 100 * drift->ratio, drift->samples);
}

static void _probe(check_t *check)
{
	const status_t *status = &check->status;
	findings_t *findings = &check->findings;
	ht_error_t error;

	check->outcome = probe_run(&check->probe, &check->status, &error);
	if (check->outcome == PROBE_FAILED)
		finding_add(findings, FINDING_ERROR, "probe",
			    "cannot ask the plugin (try -p, -A, -q or "
			    "--no-probe): %s",
			    error.text);
	if (check->outcome == PROBE_UNANSWERED)
		finding_add(findings, FINDING_ERROR, "probe",
			    "the plugin did not answer within %g s",
			    check->probe.timeout);
	if (status->version && (strcmp(status->version, PACKAGE_VERSION) != 0))
		finding_add(findings, FINDING_REMARK, "version",
			    "the controller has loaded hetero %s, and this is "
			    "shetero " PACKAGE_VERSION,
			    status->version);
	if (status->unordered)
		finding_add(
			findings, FINDING_REMARK, "unordered",
			"with %s, Slurm would make a swapped priority last, "
			"so hetero leaves the order of the queue alone",
			status->unordered);
	for (size_t i = 0; i < status->drift_count; i++)
		_add_drift(check, &status->drifts[i]);
}

bool check_run(check_t *check)
{
	_load_site(check);
	if (!check->no_probe && !check->conf)
		_probe(check);
	audit_wrappers(&check->site, check->outcome, &check->findings);
	audit_settings(&check->site, &check->findings);

	return !check->findings.at_level[FINDING_ERROR] &&
	       !(check->strict && check->findings.at_level[FINDING_WARNING]);
}

void check_free(check_t *check)
{
	findings_free(&check->findings);
	status_free(&check->status);
	site_free(&check->site);
}
