/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/input.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/formats/history/history.h"
#include "src/shetero/formats/source.h"
#include "src/shetero/slurm/site_live.h"

#define MAX_USERS 100000

void input_begin(input_t *input)
{
	*input = (input_t){
		.stream = { .scale = 1, .seed = 1, .load = 0.7, .users = 6 }
	};
	input->trace.site = &input->site;
	input->replay.trace = &input->trace;
}

bool input_option(input_t *input, int option, const char *value)
{
	stream_t *stream = &input->stream;

	if (option == INPUT_CONF)
		input->conf = value;
	else if (option == INPUT_PARAM)
		input->parameters = value;
	else if (option == INPUT_LAUNCH)
		input->replay.launch = cli_number("--launch", value, 0, 3600);
	else if (option == INPUT_TICK)
		input->replay.tick = cli_number("--tick", value, 0, 3600);
	else if (option == INPUT_FAIR_SHARE)
		input->replay.fair_share = true;
	else if (option == INPUT_STREAM)
		stream->workflows =
			cli_integer("--stream", value, 1, TRACE_MAX_JOBS);
	else if (option == INPUT_LOAD)
		stream->load = cli_number("--load", value, 0.001, 1000);
	else if (option == INPUT_USERS)
		stream->users = cli_integer("--users", value, 1, MAX_USERS);
	else if (option == INPUT_SINGLE_USERS)
		stream->single_users =
			cli_integer("--single-users", value, 0, MAX_USERS);
	else if (option == INPUT_ESTIMATES)
		stream->estimates =
			cli_choice("--estimates", value, stream_estimate_names);
	else if (option == INPUT_SCALE)
		stream->scale = cli_number("--scale", value, 1e-9, 1e9);
	else if (option == INPUT_SEED)
		stream->seed = cli_integer("--seed", value, 0, UINT64_MAX);
	else
		return false;
	input->shapes_workflows |=
		(option >= INPUT_STREAM) && (option <= INPUT_SCALE);
	input->shapes_stream |=
		(option >= INPUT_LOAD) && (option <= INPUT_SINGLE_USERS);
	return true;
}

static void _refuse_parameter(void *context, const char *message)
{
	(void) context;
	cli_usage_error("--param: %s", message);
}

static void _add_parameters(site_t *site, const char *parameters)
{
	const char *own = site_value(site, "SchedulerParameters");
	char *all =
		ht_format("%s%s%s", own ? own : "", own ? "," : "", parameters);
	ht_settings_t alone;

	ht_settings_parse(&alone, parameters,
			  &(ht_problems_t){ _refuse_parameter, NULL });
	ht_settings_free(&alone);
	ht_settings_free(&site->settings);
	ht_settings_parse(&site->settings, all, NULL);
	ht_cluster_classify(&site->cluster, &site->settings, NULL);
	site_set_value(site, "SchedulerParameters", all);
	free(all);
}

static void _load_site(input_t *input)
{
	site_t *site = &input->site;
	ht_error_t error;

	if (input->conf &&
	    site_load_conf(site, input->conf, &cli_warnings, &error))
		cli_die("%s", error.text);
	if (!input->conf && site_load_live(site, &cli_warnings, &error))
		cli_die("%s; --conf names a slurm.conf", error.text);
	if (!site->cluster.node_count)
		cli_die("the cluster has no nodes");
	/* A replay is of the whole cluster, whatever is down just now. */
	for (size_t i = 0; i < site->cluster.node_count; i++)
		site->cluster.nodes[i].unavailable = false;
	if (input->parameters)
		_add_parameters(site, input->parameters);
}

/* Adds a history to the trace, or a workflow to the files. */
static void _read_file(input_t *input, const char *path, workflow_t *files)
{
	source_t source;
	ht_error_t error;

	if (source_read(&source, path, TRACE_MAX_BYTES, &error))
		cli_die("%s", error.text);
	if (input->histories_only || trace_is_history(source.text)) {
		if (trace_parse(&input->trace, path, source.text, &error))
			cli_die("%s", error.text);
	} else if (workflow_parse(&files[input->stream.file_count++], path,
				  source.text, source.size, &cli_warnings,
				  &error)) {
		cli_warn("%s is taken for a workflow, as it is not an SWF "
			 "trace, "
			 "a jobs.jsonl, or sacct's output with its header",
			 path);
		cli_die("%s", error.text);
	}
	free(source.text);
}

static void _warn_of_remarks(const trace_t *trace)
{
	for (size_t i = 0; i < trace->remark_count; i++) {
		const trace_remark_t *remark = &trace->remarks[i];
		char where[48] = "";

		if (remark->first_line)
			snprintf(where, sizeof(where), " (%sline %u)",
				 (remark->rows > 1) ? "first on " : "",
				 remark->first_line);
		cli_warn("%zu row%s %s%s: %s", remark->rows,
			 (remark->rows > 1) ? "s" : "",
			 remark->skipped ? "skipped" : "adjusted", where,
			 remark->reason);
	}
}

void input_load(input_t *input, char **paths, int count)
{
	stream_t *stream = &input->stream;
	workflow_t *files;
	ht_error_t error;

	if (!count)
		cli_usage_error("name a trace, or workflow files");
	if (input->shapes_stream && !stream->workflows)
		cli_usage_error(
			"--load and the numbers of users need --stream");
	if (stream->single_users >= stream->users)
		cli_usage_error("--single-users must be less than --users");
	if (!input->site.cluster.node_count)
		_load_site(input);
	stream->files = files = ht_alloc(count, sizeof(*files));
	for (int i = 0; i < count; i++)
		_read_file(input, paths[i], files);
	if (input->trace.format &&
	    (stream->file_count || input->shapes_workflows))
		cli_die("a job history goes with neither workflow files nor "
			"their options");
	if (stream->file_count &&
	    stream_generate(&input->trace, stream, &cli_warnings, &error))
		cli_die("%s", error.text);
	for (size_t i = 0; i < stream->file_count; i++)
		workflow_free(&files[i]);
	free(files);
	stream->files = NULL;
	trace_finish(&input->trace);
	_warn_of_remarks(&input->trace);
	if (!input->trace.job_count)
		cli_die("%s has no job that can be replayed", paths[0]);
}

void input_describe(const input_t *input, json_object *json)
{
	const trace_t *trace = &input->trace;
	json_object *about = ht_json_add_object(json, "trace"), *remarks;

	ht_json_set_text(about, "format", trace->format);
	ht_json_set_integer(about, "jobs", (int64_t) trace->job_count);
	ht_json_set_integer(about, "users", (int64_t) trace->user_count);
	ht_json_set_integer(about, "skipped", (int64_t) trace_skipped(trace));
	remarks = ht_json_add_array(about, "remarks");
	for (size_t i = 0; i < trace->remark_count; i++) {
		const trace_remark_t *remark = &trace->remarks[i];
		json_object *item = json_object_new_object();

		ht_json_set_text(item, "reason", remark->reason);
		ht_json_set_bool(item, "skipped", remark->skipped);
		ht_json_set_integer(item, "rows", (int64_t) remark->rows);
		if (remark->first_line)
			ht_json_set_integer(item, "first_line",
					    remark->first_line);
		json_object_array_add(remarks, item);
	}
}

void input_free(input_t *input)
{
	trace_free(&input->trace);
	site_free(&input->site);
}
