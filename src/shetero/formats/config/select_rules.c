/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/config/select_rules.h"

#include <string.h>

#include "src/common/base/text.h"

#define MAX_AMOUNT ((uint64_t) 1 << 40)

static void _read_parameters(ht_select_rules_t *rules, const char *list)
{
	rules->one_task_per_core |= !!strcasestr(list, "CR_ONE_TASK_PER_CORE");
	rules->least_loaded_first |= !!strcasestr(list, "CR_LLN");
	if (!strcasestr(list, "CR_C") && !strcasestr(list, "CR_Socket") &&
	    !strcasestr(list, "CR_Memory"))
		return;
	rules->whole_sockets = strcasestr(list, "CR_Socket");
	rules->counts_threads = strcasestr(list, "CR_CPU");
	rules->counts_memory = strcasestr(list, "_Memory");
	if (!rules->default_memory_mb)
		rules->default_memory_per = HT_UNSTATED;
}

static void _set_amount(ht_select_rules_t *rules, const char *key,
			uint64_t amount)
{
	if (!strcasecmp(key, "DefMemPerGPU")) {
		rules->default_gpu_memory_mb = amount;
	} else if (!strcasecmp(key, "DefCpuPerGPU")) {
		rules->default_gpu_cpus = HT_MIN(amount, UINT16_MAX);
	} else if (!strcasecmp(key, "MaxMemPerCPU")) {
		rules->max_cpu_memory_mb = amount;
	} else {
		rules->default_memory_mb = amount;
		rules->default_memory_per = strcasecmp(key, "DefMemPerCPU")
						    ? HT_PER_NODE
						    : HT_PER_CPU;
	}
}

static bool _is_amount(const char *key)
{
	return ht_after_prefix(key, "DefMemPer") ||
	       !strcasecmp(key, "DefCpuPerGPU") ||
	       !strcasecmp(key, "MaxMemPerCPU");
}

int select_rules_read(ht_select_rules_t *rules, const conf_line_t *line,
		      ht_error_t *error)
{
	for (size_t i = 0; i < line->count; i++) {
		const char *key = line->pairs[i].key,
			   *value = line->pairs[i].value;
		uint64_t amount;

		if (!strcasecmp(key, "SelectType"))
			rules->whole_nodes = strcasestr(value, "linear");
		else if (!strcasecmp(key, "SelectTypeParameters"))
			_read_parameters(rules, value);
		else if (!strcasecmp(key, "OverSubscribe") ||
			 !strcasecmp(key, "Shared"))
			rules->whole_nodes = !strcasecmp(value, "EXCLUSIVE");
		else if (!strcasecmp(key, "LLN"))
			rules->least_loaded_first |= conf_is_yes(value);
		else if (!strcasecmp(key, "Exclusive"))
			rules->whole_nodes |= !strcasecmp(value, "NODE");
		else if (!_is_amount(key) || conf_is_unlimited(value))
			continue;
		else if (!conf_parse_number(value, MAX_AMOUNT, &amount))
			return CONF_FAIL(error, line,
					 "%s=%s is not a whole number", key,
					 value);
		else if (amount)
			_set_amount(rules, key, amount);
	}
	return 0;
}
