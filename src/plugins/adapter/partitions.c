/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/partitions.h"

part_record_t *partitions_next(const job_record_t *job, const char **cursor)
{
	part_record_t *partition = NULL;

	if (!job->part_ptr_list || !job->partition || !IS_JOB_PENDING(job)) {
		partition = *cursor ? NULL : job->part_ptr;
		*cursor = "";
		return partition;
	}
	if (!*cursor)
		*cursor = job->partition;
	while (!partition && **cursor) {
		size_t length = strcspn(*cursor, ",");
		char *name = ht_strndup(*cursor, length);

		partition = find_part_record(name);
		free(name);
		*cursor += length + ((*cursor)[length] == ',');
	}
	return partition;
}

bool partitions_are_covered(const job_record_t *job)
{
	const part_record_t *partition;

	EACH_PARTITION(job, partition)
		if (!ht_settings_cover_partition(&shared.site->settings,
						 partition->name))
			return false;
	return true;
}
