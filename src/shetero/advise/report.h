/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The advice for a reader, as text or as one page, and for a program. */
#pragma once

#include "src/common/base/json.h"
#include "src/shetero/advise/advice.h"

void advice_print(const site_advice_t *advice);
void advice_write_page(const site_advice_t *advice, FILE *out);
void advice_describe(const site_advice_t *advice, json_object *json);
