/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The closing report: how the run went, and how equal shares would have. */
#pragma once

#include "src/shetero/runner/session.h"

void summary_print(const session_t *session);
json_object *summary_json(const session_t *session);
