/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/reason.h"

static const struct {
	const char *name;
	const char *text;
} reasons[HT_REASONS] = {
	[HT_REASON_NONE] = { "none", "" },
	[HT_REASON_OPTED_OUT] = { "opted_out", "its comment says hetero:off" },
	[HT_REASON_SETTINGS] = { "settings",
				 "the site's hetero_ settings say so" },
	[HT_REASON_ONE_SPEED] = { "one_speed", "all nodes are of one class" },
	[HT_REASON_NODELIST] = { "nodelist", "it names its nodes" },
	[HT_REASON_LAYOUT] = { "layout", "it asks for contiguous nodes or "
					 "specialised cores" },
	[HT_REASON_CONSTRAINT] = { "constraint",
				   "its constraint has brackets or counts" },
	[HT_REASON_NODE_FEATURES] = { "node_features",
				      "its constraint may reboot nodes" },
	[HT_REASON_FLEX] = { "flex", "its reservation has the FLEX flag" },
	[HT_REASON_HETJOB] = { "hetjob", "one of its components could take "
					 "what another needs" },
	[HT_REASON_TOPOLOGY] = { "topology", "it may span nodes in a topology "
					     "that hetero cannot read" },
	[HT_REASON_PACKING] = { "packing",
				"the site sets LLN or pack_serial_at_end" },
	[HT_REASON_LICENSES] = { "licenses", "it could lose its licence" },
	[HT_REASON_DEADLINE] = { "deadline",
				 "it has a deadline or a minimum time" },
	[HT_REASON_PREEMPTOR] = { "preemptor", "it may preempt other jobs" },
	[HT_REASON_RESERVATION] = { "reservation",
				    "it runs in a reservation, or could miss "
				    "its window before one" },
	[HT_REASON_PARTITIONS] = { "partitions",
				   "it has several QOS, or partitions that are "
				   "too many or differ in tier or billing" },
	[HT_REASON_REQUEST] = { "request",
				"it is federated, has a preference or a burst "
				"buffer, or would not fit the better node" },
	[HT_REASON_NODE] = { "node",
			     "Slurm would not give it the better node" },
	[HT_REASON_HINT] = { "hint", "its comment says nowait" },
	[HT_REASON_PILOT] = { "pilot", "it is a pilot, and its tasks are "
				       "waiting for it" },
	[HT_REASON_BALANCED] = { "balanced",
				 "its nodes share its work by speed" },
};

const char *ht_reason_name(ht_reason_t reason)
{
	return reasons[reason].name;
}

const char *ht_reason_text(ht_reason_t reason)
{
	return reasons[reason].text;
}
