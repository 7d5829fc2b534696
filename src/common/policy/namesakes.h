/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chains each user's live jobs of one name, oldest first, for "singleton". */
#pragma once

#include "src/common/policy/records.h"

/* The first two give a name that the third releases. */
char *namesakes_name(const ht_engine_t *engine, uint32_t uid, const char *text);
char *namesakes_share_name(char *text);
void namesakes_drop_name(char *text);
void namesakes_add(ht_engine_t *engine, job_t *job);
void namesakes_remove(ht_engine_t *engine, job_t *job);
