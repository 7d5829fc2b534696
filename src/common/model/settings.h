/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hetero_ keys of SchedulerParameters. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "src/common/base/error.h"

/* A factor outside this range is a mistake. */
#define HT_MIN_FACTOR 1e-3
#define HT_MAX_FACTOR 1e6

typedef enum {
	HT_MODE_ON,
	HT_MODE_OBSERVE,
	HT_MODE_OFF
} ht_mode_t;
typedef enum {
	HT_ORDER_HCMMS,
	HT_ORDER_HEFT,
	HT_ORDER_STOCK
} ht_order_t;
typedef enum {
	HT_PLACE_FINISH,
	HT_PLACE_FASTEST,
	HT_PLACE_STOCK
} ht_place_t;
typedef enum {
	HT_QUEUE_STOCK,
	HT_QUEUE_WORK
} ht_queueing_t;

typedef enum {
	HT_DEARER_NO,
	HT_DEARER_YES,
	HT_DEARER_BILL /* a higher rate, if the expected total is no higher */
} ht_dearer_t;

typedef struct {
	char *type; /* "gpu:a100", or "gpu" for every type not named */
	double factor;
} ht_gres_factor_t;

/* In MHz, rising. */
typedef struct {
	double *mhz;
	size_t count;
} ht_frequency_levels_t;

typedef struct {
	ht_mode_t mode;
	ht_order_t order;
	ht_place_t place;
	ht_queueing_t queueing;
	ht_dearer_t dearer;
	bool handoff;
	bool hints;
	bool variants;
	bool stats_users;
	bool debug;
	double wait_gain;
	double max_wait;
	bool max_wait_is_set; /* else a long batch job may wait longer */
	double alpha;
	double balance;
	double redistribution;
	double capacity;
	double energy;
	double max_workflow;
	double stats_period;
	char *stats_dir; /* NULL: "hetero" in StateSaveLocation */
	char *partitions; /* "a:b"; NULL: all */
	ht_gres_factor_t *gres;
	size_t gres_count;
	ht_frequency_levels_t cpu_levels;
	ht_frequency_levels_t gpu_levels;

	/* Slurm's own keys that hetero has to respect. */
	bool defer;
	bool user_top;
	bool pack_serial_at_end;
	bool main_scheduler_off;
	double sched_min_interval; /* seconds */
	double backfill_interval; /* INFINITY if backfill is off */
	unsigned max_rpc_count;
	unsigned queue_depth;
} ht_settings_t;

/*
 * Fills the settings from SchedulerParameters, which may be NULL. Each mistake
 * is reported, and leaves that key at its default.
 */
void ht_settings_parse(ht_settings_t *settings, const char *parameters,
		       const ht_problems_t *problems);
void ht_settings_free(ht_settings_t *settings);

/* The factor of "gpu:a100"; 1 if the settings name none. */
double ht_settings_gres_factor(const ht_settings_t *settings, const char *type);

/* GPUs are accelerators, and so is any gres that has a factor. */
bool ht_settings_is_accelerator(const ht_settings_t *settings,
				const char *gres_name);

bool ht_settings_cover_partition(const ht_settings_t *settings,
				 const char *partition);

const char *ht_mode_name(ht_mode_t mode);
const char *ht_order_name(ht_order_t order);
const char *ht_place_name(ht_place_t place);
