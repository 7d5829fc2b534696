/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the settings, nodes and partitions out of the controller. */
#pragma once

#include "src/plugins/adapter/shared.h"

uint64_t site_fingerprint(void);
/* Takes the locks itself. Gives NULL if the cluster changed meanwhile. */
site_copy_t *site_read(void);
void site_destroy(site_copy_t *site);
