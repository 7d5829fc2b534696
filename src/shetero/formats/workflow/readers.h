/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One reader for each workflow format. */
#pragma once

#include "src/shetero/formats/workflow/builder.h"
#include "src/shetero/formats/workflow/tree.h"

int dax_read(builder_t *builder, const source_t *source);

bool wfformat_recognise(const tree_t *root);
int wfformat_read(builder_t *builder, const tree_t *root);

/* hetero's own format. */
int native_read(builder_t *builder, const tree_t *root);
