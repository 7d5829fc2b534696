/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures that tables and pages show, and how each one is written. */
#pragma once

#include "src/common/base/json.h"
#include "src/common/base/text.h"

/* A whole summary or one of its groups, with the name to show for it. */
typedef struct {
	const char *name;
	const json_object *json;
	const char *scope; /* as for --by; or NULL */
} stats_group_t;

/* Appends the summary's groups of one scope to an array grown by HT_PUSH. */
void stats_add_groups(stats_group_t **groups, size_t *count,
		      const json_object *summary, const char *scope);

typedef enum {
	UNIT_COUNT,
	UNIT_SECONDS,
	UNIT_RATIO,
	UNIT_SHARE,
	UNIT_JOULES
} stats_unit_t;

typedef struct {
	const char *column;
	const char *label;
	const char *key;
	const char *part; /* the member of "key" that holds it, or NULL */
	stats_unit_t unit;
	bool main; /* shown in the short tables too */
} stats_figure_t;

/* Ends with a figure whose column is NULL. */
extern const stats_figure_t stats_figures[];

/* NAN if the group does not have it. */
double stats_value(const stats_group_t *group, const stats_figure_t *figure);
bool stats_any_value(const stats_group_t *groups, size_t count,
		     const stats_figure_t *figure);

/* With its unit, or "-". If "raw", in bare seconds or joules, or "". */
ht_short_text_t stats_text(const stats_group_t *group,
			   const stats_figure_t *figure, bool raw);

/*
 * The fixed figures that some group has, then a count for each kind of
 * placement and decision. They borrow from the groups.
 */
stats_figure_t *stats_known_figures(const stats_group_t *groups, size_t count,
				    size_t *figure_count);
void stats_free_figures(stats_figure_t *figures, size_t count);
