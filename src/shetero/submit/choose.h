/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Settles each task's variant, or leaves that to the plugin. */
#pragma once

#include "src/shetero/slurm/site.h"
#include "src/shetero/submit/submission.h"

typedef enum {
	CHOOSE_AUTO,
	CHOOSE_NOW,
	CHOOSE_READY
} choose_when_t;

/* Tasks that have a variant of this name lose their others. */
int choose_by_name(submission_t *submission, const char *name,
		   ht_error_t *error);

/* Whether any task still has several variants. */
bool choose_is_needed(const submission_t *submission);

/* Decides every variant. Only CHOOSE_READY works with an empty site. */
int choose_variants(submission_t *submission, const site_t *site,
		    choose_when_t when, ht_error_t *error);
