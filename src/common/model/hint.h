/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a user says about a job in its comment: "hetero:est=90.5,kind=align". */
#pragma once

#include <stdbool.h>

#define HT_KIND_SIZE 64
/* A hint must start within this many bytes of the comment's beginning. */
#define HT_MAX_HINT_OFFSET 4096

typedef struct {
	double estimate; /* est=: seconds at factor 1; 0 if none */
	double output; /* out=: bytes that the children read */
	char kind[HT_KIND_SIZE]; /* kind=: what to learn under; "" if none */
	char task[HT_KIND_SIZE]; /* task=: its id in a workflow file, or "" */
	bool off; /* off: leave this job to stock Slurm */
	bool dearer; /* dearer: a faster node may cost more */
	bool probe; /* probe: shetero check asks for the plugin's status */
	bool malformed; /* some part was not understood, and was skipped */
} ht_hint_t;

/* Takes any text, and NULL. It allocates nothing, and its time is bounded. */
ht_hint_t ht_hint_parse(const char *comment);
