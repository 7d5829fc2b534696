/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that "shetero advise" has found, and what follows from it. */
#pragma once

#include "src/shetero/advise/gain.h"

typedef struct {
	const trace_t *trace;
	generations_t hardware[2]; /* CPUs, and GPUs */
	proposal_t proposal;
	gain_t gain;
} site_advice_t;

#define ADVICE_ON_GPUS \
	"No job of the history has a GPU, so this says nothing of the GPUs. " \
	"sacct shows them in AllocTRES, and only if AccountingStorageTRES " \
	"has gres/gpu."

/* Whether hetero gains beyond doubt, and beyond what stock could. */
bool advice_is_to_install(const site_advice_t *advice);
/* The answer in a sentence or two. The caller frees it. */
char *advice_verdict(const site_advice_t *advice);
/*
 * Nodes for shetero calibrate, with commas; NULL if none need it. The caller
 * frees it.
 */
char *advice_nodes_to_calibrate(const site_advice_t *advice, bool of_gpus);
/*
 * Whether the replay of the present set-up has about the history's real waits.
 */
bool advice_replay_matches(const site_advice_t *advice);
/* Whether the site has GPUs, and no job of the history any. */
bool advice_misses_gpus(const site_advice_t *advice);
const char *advice_setup_name(setup_t setup);
/* Ends with NULL. */
extern const char *const advice_not_modelled[];
