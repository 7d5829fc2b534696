/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stands in for sched/backfill, starts it, and runs hetero's thread beside it.
 */
#include "src/plugins/adapter/shared.h"

#include <dlfcn.h>

#include "src/plugins/adapter/wakeup.h"
#include "src/plugins/adapter/worker.h"
#include "src/plugins/stock.h"

EXPORTED const char plugin_name[] =
	"Slurm Backfill Scheduler plugin, wrapped by hetero";
EXPORTED const char plugin_type[] = "sched/backfill";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

EXPORTED int init(void);
EXPORTED void fini(void);
EXPORTED int sched_p_reconfig(void);

static void *stock;
static int (*stock_reconfig)(void);

int init(void)
{
	attach_t *attach =
		stock_find_loaded("select_cons_tres.so", ATTACH_SYMBOL);

	if (!(stock = stock_open("sched_backfill.so")))
		return SLURM_ERROR;
	stock_reconfig = dlsym(stock, "sched_p_reconfig");
	if (attach && compat_is_cons_tres())
		worker_start(attach);
	else
		error("hetero: its select/cons_tres wrapper is not in use, so "
		      "Slurm schedules as stock");
	return SLURM_SUCCESS;
}

void fini(void)
{
	/* Backfill first: it can put back a priority that it read earlier. */
	stock_close(stock);
	stock = NULL;
	worker_stop();
}

int sched_p_reconfig(void)
{
	wakeup_send(WAKE_SITE);
	return stock_reconfig ? stock_reconfig() : SLURM_SUCCESS;
}
