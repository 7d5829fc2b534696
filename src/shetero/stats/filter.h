/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which records to count, from options like sacct's. */
#pragma once

#include "src/common/base/map.h"
#include "src/common/base/text.h"

/* An empty set lets everything pass. */
typedef struct {
	double start; /* -INFINITY if it is not set */
	double end; /* INFINITY if it is not set */
	ht_map_t uids;
	ht_map_t partitions;
	ht_map_t modes;
} stats_filter_t;

/* Seconds since the epoch; NAN if the text is not a time. */
double stats_time(const char *text);

/* These end the program, naming the option, unless the value is good. */
double stats_parse_time(const char *option, const char *text);
void stats_add_users(ht_map_t *uids, const char *option, const char *list);
void stats_add_names(ht_map_t *names, const char *option, const char *list);

bool stats_filter_is_set(const stats_filter_t *filter);
/* Leaves the times aside. "partitions" may be a list. */
bool stats_filter_passes(const stats_filter_t *filter, uint32_t uid,
			 const char *partitions, const char *mode);
void stats_filter_free(stats_filter_t *filter);

/* As Slurm writes it, in the local zone. */
ht_short_text_t stats_time_text(double seconds);
/* The user's name, or else the number; the caller frees it. */
char *stats_user_name(uint32_t uid);
