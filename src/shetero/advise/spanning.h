/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where each generation has a partition of its own: one that spans them. */
#pragma once

#include "src/shetero/advise/proposal.h"

/* Edits the files, and fills in the moves. */
void spanning_propose(proposal_t *proposal);
