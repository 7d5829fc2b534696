/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/calibrate/benchmark.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "src/common/base/alloc.h"
#include "src/common/base/clock.h"

#define SORTED_KEYS 32768
#define SORTS 40
#define ORDER 96
#define PRODUCTS 300
/* 256 MiB, which is more than one core's share of any cache. */
#define MEMORY_WORDS ((size_t) 1 << 25)
#define SWEEPS 4
#define HOPS 800000

static uint64_t _scramble(uint64_t value)
{
	return (value * 6364136223846793005U) + 1442695040888963407U;
}

/* Shell sort, rather than a qsort() that differs between the nodes' systems. */
static void _sort(uint64_t *keys)
{
	for (size_t gap = SORTED_KEYS / 3; gap; gap = (gap + 1) / 3) {
		for (size_t i = gap; i < SORTED_KEYS; i++) {
			uint64_t key = keys[i];
			size_t at = i;

			for (; (at >= gap) && (keys[at - gap] > key); at -= gap)
				keys[at] = keys[at - gap];
			keys[at] = key;
		}
	}
}

static double _integers(uint64_t *memory)
{
	uint64_t key = 1;

	for (int round = 0; round < SORTS; round++) {
		for (size_t i = 0; i < SORTED_KEYS; i++)
			memory[i] = key = _scramble(key);
		_sort(memory);
		key += memory[SORTED_KEYS / 2];
	}
	return (double) key;
}

static double _floats(void)
{
	static double factor[ORDER][ORDER], sum[ORDER][ORDER];

	for (int i = 0; i < ORDER; i++)
		for (int j = 0; j < ORDER; j++)
			sum[i][j] = factor[i][j] = 1.0 / (i + j + 1);
	for (int round = 0; round < PRODUCTS; round++)
		for (int i = 0; i < ORDER; i++)
			for (int k = 0; k < ORDER; k++)
				for (int j = 0; j < ORDER; j++)
					sum[i][j] +=
						factor[i][k] * factor[k][j];
	return sum[ORDER / 2][ORDER / 3];
}

/* Sequential passes measure bandwidth; dependent random reads, latency. */
static double _memory(uint64_t *memory)
{
	uint64_t at = 1;

	for (int sweep = 0; sweep < SWEEPS; sweep++)
		for (size_t i = 0; i < MEMORY_WORDS / 2; i++)
			memory[i] += 3 * memory[i + (MEMORY_WORDS / 2)];
	for (int hop = 0; hop < HOPS; hop++)
		at = _scramble(at + memory[(at >> 32) % MEMORY_WORDS]);
	return (double) at;
}

double calibrate_benchmark(void)
{
	uint64_t *memory = ht_alloc(MEMORY_WORDS, sizeof(*memory));
	/* The results go here, so that the compiler keeps the work. */
	volatile double sink = 0;
	double marks[4], product = 1;

	/* Page faults are no part of the measurement. */
	for (size_t i = 0; i < MEMORY_WORDS; i++)
		memory[i] = i;
	marks[0] = ht_monotonic();
	sink += _integers(memory);
	marks[1] = ht_monotonic();
	sink += _floats();
	marks[2] = ht_monotonic();
	sink += _memory(memory);
	marks[3] = ht_monotonic();
	free(memory);
	(void) sink;

	/* The geometric mean weighs the three alike on every machine. */
	for (int i = 0; i < 3; i++)
		product *= marks[i + 1] - marks[i];
	return 3 * cbrt(product);
}
