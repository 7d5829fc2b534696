/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a job's name, comment, command line and directory tell of it. Workflow
 * engines submit no dependencies, so this is all that shows their structure.
 */
#pragma once

#include <stddef.h>

#include "src/common/model/hint.h"

/* What has submitted the job as a part of a run. */
typedef enum {
	HT_TOOL_NONE,
	HT_TOOL_HINT, /* any, through wf= */
	HT_TOOL_SNAKEMAKE,
	HT_TOOL_NEXTFLOW,
	HT_TOOLS
} ht_tool_t;

typedef struct {
	const char *start;
	size_t length;
} ht_text_span_t;

/* Any may be NULL. */
typedef struct {
	const char *name;
	const char *comment;
	const char *command;
	const char *directory;
} ht_job_texts_t;

typedef struct {
	/* The hint's kind, else the engine's rule, else the name's stem. */
	char kind[HT_KIND_SIZE];
	char sample[HT_KIND_SIZE]; /* what it works on; "" if unknown */
	ht_tool_t tool;
	/*
	 * Equal for one user's jobs of one run of that tool. It points into the
	 * texts or the hint, and is empty if unknown.
	 */
	ht_text_span_t run;
	bool is_pilot; /* it holds nodes for another scheduler's tasks */
} ht_identity_t;

ht_identity_t ht_identify(const ht_job_texts_t *texts, const ht_hint_t *hint);

/* Whether Slurm chose the name, which unrelated jobs then share. */
bool ht_kind_is_default(const char *kind);

/* "none", "hint", "snakemake" or "nextflow". */
const char *ht_tool_name(ht_tool_t tool);
