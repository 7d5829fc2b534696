/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a user says about a job in its comment: "hetero:est=90.5,kind=align". */
#pragma once

#include <stdbool.h>

#define HT_KIND_SIZE 64
/* A hint must start within this many bytes of the comment's beginning. */
#define HT_MAX_HINT_OFFSET 4096

typedef struct {
	double estimate; /* est=: seconds at factor 1; 0 if none */
	double tail; /* tail=: likewise, of the work that follows it */
	double size; /* size=: of its input, in any unit; 0 if none */
	double output; /* out=: bytes that the children read */
	char kind[HT_KIND_SIZE]; /* kind=: what to learn under; "" if none */
	char task[HT_KIND_SIZE]; /* task=: its id in a workflow file, or "" */
	char workflow[HT_KIND_SIZE]; /* wf=: the name of its workflow, or "" */
	bool off; /* off: leave this job to stock Slurm */
	bool dearer; /* dearer: a faster node may cost more */
	bool balanced; /* balanced: its nodes share the work by speed */
	bool nowait; /* nowait: start on the best node that is free */
	bool probe; /* probe: shetero check asks for the plugin's status */
	/* The parts that were not understood, and were skipped; or "". */
	char unread[HT_KIND_SIZE];
} ht_hint_t;

/* Takes any text, and NULL. It allocates nothing, and its time is bounded. */
ht_hint_t ht_hint_parse(const char *comment);

/*
 * Whether the job says that it is balanced, or its sbatch or salloc command
 * line, which may be NULL, shows it.
 */
bool ht_hint_is_balanced(const ht_hint_t *hint, const char *command);
