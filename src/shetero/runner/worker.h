/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The worker of "shetero run": runs on each node the tasks that it is sent. */
#pragma once

#include <stdint.h>

/* "output_dir" may be NULL. Gives the exit code. */
int worker_main(uint32_t cpus, const char *output_dir);
