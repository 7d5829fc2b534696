/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "src/common/policy/edges.h"

static open_link_t **_items(open_links_t *edges, uint32_t count)
{
	return (count > 1) ? edges->many : &edges->one;
}

static void _add(open_links_t *edges, uint32_t *count, open_link_t *edge)
{
	if (*count == 1) {
		open_link_t *first = edges->one;

		edges->many = ht_alloc(2, sizeof(open_link_t *));
		edges->many[0] = first;
	} else if (*count > 1) {
		edges->many =
			ht_grow(edges->many, *count, sizeof(open_link_t *));
	}
	++*count;
	_items(edges, *count)[*count - 1] = edge;
}

/* Gives the edge that takes the slot. */
static open_link_t *_remove(open_links_t *edges, uint32_t *count, uint32_t slot)
{
	open_link_t **items = _items(edges, *count);
	open_link_t *moved = items[slot] = items[--*count];

	if (*count == 1) {
		edges->one = items[0];
		free(items);
	}
	return moved;
}

void edges_connect(job_t *parent, job_t *child, const ht_link_t *link)
{
	open_link_t *edge = ht_alloc(1, sizeof(*edge));

	*edge = (open_link_t){ .parent = parent,
			       .child = child,
			       .parent_slot = parent->child_count,
			       .child_slot = child->parent_count,
			       .delay = link->delay,
			       .type = link->type,
			       .one_task = link->one_task,
			       .next_task = link->next_task };
	_add(&parent->children, &parent->child_count, edge);
	_add(&child->parents, &child->parent_count, edge);
}

void edges_disconnect(open_link_t *edge)
{
	job_t *parent = edge->parent, *child = edge->child;

	_remove(&parent->children, &parent->child_count, edge->parent_slot)
		->parent_slot = edge->parent_slot;
	_remove(&child->parents, &child->parent_count, edge->child_slot)
		->child_slot = edge->child_slot;
	free(edge);
}

void edges_free(job_t *job)
{
	for (uint32_t i = 0; i < job->parent_count; i++)
		free(parent_edge(job, i));
	if (job->parent_count > 1)
		free(job->parents.many);
	if (job->child_count > 1)
		free(job->children.many);
}
