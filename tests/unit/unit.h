/* SPDX-License-Identifier: GPL-2.0-or-later */
/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka's own comparison rounds to float. */
#define assert_near(actual, expected, tolerance) \
	do { \
		double actual_ = (actual), expected_ = (expected); \
		if (!(fabs(actual_ - expected_) <= (tolerance))) \
			fail_msg("%s is %.12g, not %.12g", #actual, actual_, \
				 expected_); \
	} while (0)
