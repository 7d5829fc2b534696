/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ranks users as fair-share does with equal shares: least usage first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct fair_share fair_share_t;

fair_share_t *fair_share_create(size_t users, double now);
void fair_share_destroy(fair_share_t *shares);
/* A job of the user starts, or with a negative billing rate ends. */
void fair_share_charge(fair_share_t *shares, uint32_t user, double rate,
		       double now);
/* Ranks the users again if that is due, and gives whether it was. */
bool fair_share_recalculate(fair_share_t *shares, double now);
/* How many users had less usage at the last recalculation. */
uint32_t fair_share_rank(const fair_share_t *shares, uint32_t user);
