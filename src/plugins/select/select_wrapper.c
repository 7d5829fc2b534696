/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stands in for select/cons_tres, and forwards every call to it. Until the
 * sched wrapper attaches, which happens in slurmctld alone, that is all.
 */
#include "src/plugins/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "src/plugins/stock.h"

EXPORTED const char plugin_name[] =
	"Trackable RESources (TRES) Selection plugin, wrapped by hetero";
EXPORTED const char plugin_type[] = "select/cons_tres";
EXPORTED const uint32_t plugin_id = SELECT_PLUGIN_CONS_TRES;
EXPORTED uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* clang-format off */
#define HOOKED(X) \
	X(int, job_test, \
	  (job_record_t *job, bitstr_t *nodes, uint32_t min_nodes, \
	   uint32_t max_nodes, uint32_t req_nodes, uint16_t mode, \
	   slurm_list_t *preemptable, slurm_list_t **preempted, \
	   JOB_TEST_TAIL), ()) \
	X(int, select_nodeinfo_set, (job_record_t *job), ()) \
	X(int, job_fini, (job_record_t *job), ()) \
	X(int, node_init, (void), ()) \
	X(int, reconfigure, (void), ())

/* NOLINTBEGIN(bugprone-macro-parentheses): these expand to declarations */
#define DECLARE(type, name, parameters, arguments) \
	EXPORTED type select_p_##name parameters; \
	static type (*stock_##name) parameters;
#define RESOLVE(type, name, parameters, arguments) \
	complete &= !!(stock_##name = dlsym(stock, "select_p_" #name));
#define FORWARD(type, name, parameters, arguments) \
	type select_p_##name parameters { return stock_##name arguments; }
/* NOLINTEND(bugprone-macro-parentheses) */

HOOKED(DECLARE)
FORWARDED(DECLARE)
FORWARDED(FORWARD)

EXPORTED int init(void);
EXPORTED int fini(void);
EXPORTED attach_t hetero_attach_1;
/* clang-format on */

static void *stock;
static bool outdated;
static const hooks_t *hooks;
static pthread_rwlock_t hooks_lock = PTHREAD_RWLOCK_INITIALIZER;

/*
 * Slurm skips a plugin of another release, but tells every user of sbatch so.
 * Outside slurmctld, pass its check and decline in init(), which is silent.
 */
__attribute__((constructor)) static void _check_release(void)
{
	uint32_t running;

	if (!strcmp(program_invocation_short_name, "slurmctld"))
		return;
	running = stock_running_version("select_cons_tres.so");
	outdated = running && (running != plugin_version);
	if (outdated)
		plugin_version = running;
}

int init(void)
{
	bool complete = true;

	if (outdated || !(stock = stock_open("select_cons_tres.so")))
		return SLURM_ERROR;
	HOOKED(RESOLVE)
	FORWARDED(RESOLVE)
	if (!complete)
		fini();
	return complete ? SLURM_SUCCESS : SLURM_ERROR;
}

int fini(void)
{
	stock_close(stock);
	stock = NULL;
	return SLURM_SUCCESS;
}

void hetero_attach_1(const hooks_t *new_hooks)
{
	pthread_rwlock_wrlock(&hooks_lock);
	hooks = new_hooks;
	pthread_rwlock_unlock(&hooks_lock);
}

#define CALL_HOOK(call) \
	do { \
		pthread_rwlock_rdlock(&hooks_lock); \
		if (hooks) \
			hooks->call; \
		pthread_rwlock_unlock(&hooks_lock); \
	} while (0)

static int _stock_job_test(const job_test_t *test)
{
	return stock_job_test(test->job, test->nodes, test->min_nodes,
			      test->max_nodes, test->req_nodes, test->mode,
			      test->preemptable, test->preempted,
			      JOB_TEST_TAIL_OF(test->));
}

int select_p_job_test(job_record_t *job, bitstr_t *nodes, uint32_t min_nodes,
		      uint32_t max_nodes, uint32_t req_nodes, uint16_t mode,
		      slurm_list_t *preemptable, slurm_list_t **preempted,
		      JOB_TEST_TAIL)
{
	job_test_t test = { _stock_job_test,
			    job,
			    nodes,
			    min_nodes,
			    max_nodes,
			    req_nodes,
			    mode,
			    preemptable,
			    preempted,
			    JOB_TEST_TAIL_OF() };
	int rc;

	pthread_rwlock_rdlock(&hooks_lock);
	rc = hooks ? hooks->job_test(&test) : _stock_job_test(&test);
	pthread_rwlock_unlock(&hooks_lock);
	return rc;
}

int select_p_select_nodeinfo_set(job_record_t *job)
{
	int rc = stock_select_nodeinfo_set(job);

	if (rc == SLURM_SUCCESS)
		CALL_HOOK(job_started(job));
	return rc;
}

int select_p_job_fini(job_record_t *job)
{
	int rc = stock_job_fini(job);

	CALL_HOOK(job_ended(job));
	return rc;
}

int select_p_node_init(void)
{
	int rc = stock_node_init();

	CALL_HOOK(site_changed());
	return rc;
}

int select_p_reconfigure(void)
{
	int rc = stock_reconfigure();

	CALL_HOOK(site_changed());
	return rc;
}
