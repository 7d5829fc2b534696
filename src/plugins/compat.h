/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's private headers, and every difference between its releases. */
#pragma once

#include "config.h"

#include "slurm/slurm.h"
#include "slurm/slurm_errno.h"

#include "src/common/assoc_mgr.h"
#include "src/common/bitstring.h"
#include "src/common/job_resources.h"
#include "src/common/list.h"
#include "src/common/log.h"
#include "src/common/node_conf.h"
#include "src/common/read_config.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmctld/acct_policy.h"
#include "src/slurmctld/job_scheduler.h"
#include "src/slurmctld/locks.h"
#include "src/slurmctld/node_scheduler.h"
#include "src/slurmctld/reservation.h"
#include "src/slurmctld/slurmctld.h"
#include "src/slurmctld/state_save.h"

#define SINCE(major, minor) \
	(SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#if SINCE(23, 2)
#include "src/interfaces/gres.h"
#include "src/interfaces/mcs.h"
#include "src/interfaces/node_features.h"
#include "src/interfaces/preempt.h"
#include "src/interfaces/select.h"
#include "src/interfaces/topology.h"
#else
#include "src/common/gres.h"
#include "src/common/node_features.h"
#include "src/common/select.h"
#include "src/common/slurm_mcs.h"
#include "src/common/slurm_topology.h"
#include "src/slurmctld/preempt.h"
#endif

#if SINCE(24, 5)
#include "src/common/job_state_reason.h"
#endif

#define EXPORTED __attribute__((visibility("default")))

#if SINCE(23, 11)
#define GRES_PREFIX "gres/"
#else
#define GRES_PREFIX "gres:"
#endif

/* Slurm has renamed these types, but not their structs. */
typedef struct xlist slurm_list_t;
typedef __typeof__(*((job_record_t *) NULL)->details) details_t;
typedef __typeof__(*list_iterator_create(NULL)) slurm_iterator_t;

/* select_p_job_test()'s last arguments, which hetero only hands on. */
#if SINCE(24, 11)
#define JOB_TEST_TAIL resv_exc_t *reserved, will_run_data_t *will_run
#define JOB_TEST_TAIL_FIELDS \
	resv_exc_t *reserved; \
	will_run_data_t *will_run
#define JOB_TEST_TAIL_OF(prefix) prefix reserved, prefix will_run
#elif SINCE(23, 11)
#define JOB_TEST_TAIL resv_exc_t *reserved
#define JOB_TEST_TAIL_FIELDS JOB_TEST_TAIL
#define JOB_TEST_TAIL_OF(prefix) prefix reserved
#else
#define JOB_TEST_TAIL bitstr_t *reserved
#define JOB_TEST_TAIL_FIELDS JOB_TEST_TAIL
#define JOB_TEST_TAIL_OF(prefix) prefix reserved
#endif

/*
 * The select functions that are only forwarded: X(type, name, parameters,
 * arguments).
 */
/* clang-format off */
#define FORWARDED_ALWAYS(X) \
	X(int, job_begin, (job_record_t *a), (a)) \
	X(int, job_ready, (job_record_t *a), (a)) \
	X(int, job_expand, (job_record_t *a, job_record_t *b), (a, b)) \
	X(int, job_resized, (job_record_t *a, node_record_t *b), (a, b)) \
	X(int, job_suspend, (job_record_t *a, bool b), (a, b)) \
	X(int, job_resume, (job_record_t *a, bool b), (a, b)) \
	X(int, select_nodeinfo_set_all, (void), ())

#define FORWARDED_TO_24_11(X) \
	X(int, state_save, (char *a), (a)) \
	X(int, state_restore, (char *a), (a)) \
	X(int, job_init, (slurm_list_t *a), (a)) \
	X(bitstr_t *, step_pick_nodes, \
	  (job_record_t *a, select_jobinfo_t *b, uint32_t c, bitstr_t **d), \
	  (a, b, c, d)) \
	X(int, step_start, (step_record_t *a), (a)) \
	X(int, step_finish, (step_record_t *a, bool b), (a, b)) \
	X(int, select_nodeinfo_pack, \
	  (select_nodeinfo_t *a, buf_t *b, uint16_t c), (a, b, c)) \
	X(int, select_nodeinfo_unpack, \
	  (select_nodeinfo_t **a, buf_t *b, uint16_t c), (a, b, c)) \
	X(select_nodeinfo_t *, select_nodeinfo_alloc, (void), ()) \
	X(int, select_nodeinfo_free, (select_nodeinfo_t *a), (a)) \
	X(int, select_nodeinfo_get, \
	  (select_nodeinfo_t *a, enum select_nodedata_type b, \
	   enum node_states c, void *d), (a, b, c, d)) \
	X(select_jobinfo_t *, select_jobinfo_alloc, (void), ()) \
	X(int, select_jobinfo_free, (select_jobinfo_t *a), (a)) \
	X(int, select_jobinfo_set, \
	  (select_jobinfo_t *a, enum select_jobdata_type b, void *c), \
	  (a, b, c)) \
	X(int, select_jobinfo_get, \
	  (select_jobinfo_t *a, enum select_jobdata_type b, void *c), \
	  (a, b, c)) \
	X(select_jobinfo_t *, select_jobinfo_copy, (select_jobinfo_t *a), (a)) \
	X(int, select_jobinfo_pack, \
	  (select_jobinfo_t *a, buf_t *b, uint16_t c), (a, b, c)) \
	X(int, select_jobinfo_unpack, \
	  (select_jobinfo_t **a, buf_t *b, uint16_t c), (a, b, c)) \
	X(int, get_info_from_plugin, \
	  (enum select_plugindata_info a, job_record_t *b, void *c), (a, b, c))

#define FORWARDED_TO_23_02(X) \
	X(bitstr_t *, resv_test, \
	  (resv_desc_msg_t *a, uint32_t b, bitstr_t *c, bitstr_t **d), \
	  (a, b, c, d))

#define FORWARDED_IN_22_05(X) \
	X(int, job_signal, (job_record_t *a, int b), (a, b)) \
	X(int, update_node_config, (int a), (a)) \
	X(char *, select_jobinfo_sprint, \
	  (select_jobinfo_t *a, char *b, size_t c, int d), (a, b, c, d)) \
	X(char *, select_jobinfo_xstrdup, (select_jobinfo_t *a, int b), (a, b))

#if SINCE(26, 5)
#define FORWARDED(X) FORWARDED_ALWAYS(X) \
	X(void, job_mem_reduce, (job_record_t *a), (a))
#elif SINCE(25, 5)
#define FORWARDED(X) FORWARDED_ALWAYS(X)
#elif SINCE(23, 11)
#define FORWARDED(X) FORWARDED_ALWAYS(X) FORWARDED_TO_24_11(X)
#elif SINCE(23, 2)
#define FORWARDED(X) FORWARDED_ALWAYS(X) FORWARDED_TO_24_11(X) \
	FORWARDED_TO_23_02(X)
#else
#define FORWARDED(X) FORWARDED_ALWAYS(X) FORWARDED_TO_24_11(X) \
	FORWARDED_TO_23_02(X) FORWARDED_IN_22_05(X)
#endif
/* clang-format on */

static inline bitstr_t *compat_powered_down_nodes(void)
{
#if SINCE(24, 5)
	return power_down_node_bitmap;
#else
	return power_node_bitmap;
#endif
}

#if !SINCE(25, 11)
#define SELECT_CPU CR_CPU
#define SELECT_MEMORY CR_MEMORY
#define SELECT_SOCKET CR_SOCKET
#define SELECT_ONE_TASK_PER_CORE CR_ONE_TASK_PER_CORE
#endif

static inline bool compat_is_least_loaded_first(const part_record_t *partition)
{
#if SINCE(25, 11)
	return (slurm_conf.select_type_param & SELECT_LLN) ||
#else
	return (slurm_conf.select_type_param & CR_LLN) ||
#endif
	       (partition->flags & PART_FLAG_LLN);
}

static inline bool compat_preempts_by_priority(uint16_t mode)
{
#ifdef PREEMPT_MODE_PRIORITY
	uint16_t flags = PREEMPT_MODE_WITHIN | PREEMPT_MODE_PRIORITY;
#else
	uint16_t flags = PREEMPT_MODE_WITHIN;
#endif

	return (mode != NO_VAL16) && (mode & flags);
}

static inline bool compat_has_several_qos(const job_record_t *job)
{
#if SINCE(24, 11)
	return job->qos_list;
#else
	(void) job;
	return false;
#endif
}

static inline bool compat_is_cons_tres(void)
{
	return !xstrcmp(slurm_conf.select_type, "select/cons_tres");
}

static inline bool compat_wants_whole_node(const details_t *details)
{
#if SINCE(24, 5)
	return details->whole_node & WHOLE_NODE_REQUIRED;
#else
	return details->whole_node == WHOLE_NODE_REQUIRED;
#endif
}

static inline void compat_name_job(job_desc_msg_t *request, uint32_t id)
{
#if SINCE(25, 11)
	request->step_id.job_id = id;
#else
	request->job_id = id;
#endif
}

/*
 * Whether the job may move to the named partition. Slurm's update does not
 * always ask, and would leave the job pending there for good.
 */
static inline bool compat_may_enter(job_record_t *job, const char *name)
{
	assoc_mgr_lock_t qos_lock = { .qos = READ_LOCK };
	part_record_t *partition = find_part_record((char *) name);
	int rc;

	if (!partition || !validate_group(partition, job->user_id) ||
	    part_policy_valid_acct(partition, job->account, NULL))
		return false;
	assoc_mgr_lock(&qos_lock);
#if SINCE(23, 2)
	rc = part_policy_valid_qos(partition, job->qos_ptr, job->user_id, NULL);
#else
	rc = part_policy_valid_qos(partition, job->qos_ptr, NULL);
#endif
	assoc_mgr_unlock(&qos_lock);
	return rc == SLURM_SUCCESS;
}

/* Whether a limit of its QOS or association keeps the job pending. */
static inline bool compat_is_over_limit(job_record_t *job)
{
#if SINCE(24, 5)
	return job_state_reason_check(job->state_reason, JSR_QOS_ASSOC);
#else
	return !acct_policy_job_runnable_state(job);
#endif
}

/*
 * A priority for each of the job's partitions (and QOS), or NULL. Some may be
 * 0. The count is the array's own, as Slurm may have the job's lists locked.
 */
static inline uint32_t *compat_priorities(const job_record_t *job, int *count)
{
#if (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 7)) && \
	(SLURM_VERSION_NUMBER != SLURM_VERSION_NUM(25, 5, 0))
	uint32_t *several =
		job->prio_mult ? job->prio_mult->priority_array : NULL;
#elif SINCE(24, 5)
	uint32_t *several =
		job->part_prio ? job->part_prio->priority_array : NULL;
#else
	uint32_t *several = job->priority_array;
#endif

	if (!job->part_ptr_list && !compat_has_several_qos(job))
		several = NULL;
	*count = several ? (int) (xsize(several) / sizeof(*several)) : 0;
	return several;
}

/* The nodes that reservations leave to the job if it starts then, or NULL. */
static inline bitstr_t *compat_unreserved_nodes(job_record_t *job, time_t when)
{
	bitstr_t *nodes = NULL;
	bool overlap = false;
#if SINCE(23, 11)
	resv_exc_t reserved = { 0 };
	int rc = job_test_resv(job, &when, false, &nodes, &reserved, &overlap,
			       false);

	reservation_delete_resv_exc_parts(&reserved);
#else
	bitstr_t *reserved = NULL;
	int rc = job_test_resv(job, &when, false, &nodes, &reserved, &overlap,
			       false);

	FREE_NULL_BITMAP(reserved);
#endif
	if (rc != SLURM_SUCCESS)
		FREE_NULL_BITMAP(nodes);
	return nodes;
}

/* Whether the partition's topology is none, or a tree of switches. */
static inline bool compat_topology_is_known(const part_record_t *partition)
{
#if SINCE(25, 5)
	bool known = !partition->topology_idx &&
		     ((topology_get_plugin_id() == TOPOLOGY_PLUGIN_FLAT) ||
		      (topology_get_plugin_id() == TOPOLOGY_PLUGIN_TREE));
#else
	const char *plugin = slurm_conf.topology_plugin;
	bool known = !plugin || xstrstr(plugin, "none") ||
		     xstrstr(plugin, "default") || xstrstr(plugin, "tree");

	(void) partition;
#endif
	return known && !xstrcasestr(slurm_conf.topology_param, "dragonfly");
}

/* Sets "top.leaf.node", to be freed with xfree(), if there is a topology. */
static inline void compat_switch_path(node_record_t *node, char **path)
{
	char *pattern = NULL;

#if SINCE(25, 5)
	topology_g_get_node_addr(node->name, path, &pattern);
#elif SINCE(23, 11)
	if (xstrstr(slurm_conf.topology_plugin, "tree") ||
	    xstrstr(slurm_conf.topology_plugin, "block"))
		topology_g_get_node_addr(node->name, path, &pattern);
#else
	if (xstrstr(slurm_conf.topology_plugin, "tree"))
		slurm_topo_get_node_addr(node->name, path, &pattern);
#endif
	xfree(pattern);
}
