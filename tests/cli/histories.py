#!/usr/bin/python3
"""Usage: histories.py SEED JOBS NODES=SPEED... [by-size]

Prints sacct's output for made-up jobs on nodes such as old[1-8]=1. Run times
deviate by 0.5. Users with longer jobs favour the faster nodes. With "by-size",
each user also sends a kind's threefold jobs to the last nodes, by a constraint.
"""
import random
import re
import sys

seed, count, *groups = sys.argv[1:]
by_size = groups[-1] == "by-size"
groups = [re.fullmatch(r"(\w+)\[(\d+)-(\d+)\]=(.*)", g).groups() for g in groups if "=" in g]
draw = random.Random(int(seed))
kinds = sorted(draw.lognormvariate(7.5, 0.7) for _ in range(60))
nodes = sum(int(last) - int(first) + 1 for _, first, last, _ in groups)
gap = 1.13 * sum(kinds) / len(kinds) / nodes / 1.1
print("JobID|User|UID|Account|JobName|Submit|Start|End|NCPUS|NodeList|State|Constraints")
now = 1700000000
for job in range(1, int(count) + 1):
    kind = draw.randrange(len(kinds))
    user = kind // 3
    favourite = user * len(groups) // 20
    group = groups[favourite] if draw.random() < 0.6 else draw.choice(groups)
    size, constraint = 1, ""
    if by_size and draw.random() < 0.2:
        size, group, constraint = 3, groups[-1], groups[-1][0]
    name, first, last, speed = group
    now += draw.expovariate(1 / gap)
    seconds = size * kinds[kind] * draw.lognormvariate(0, 0.5) / float(speed)
    print(job, f"user{user}", 5000 + user, f"account{user % 4}", "abc"[kind % 3], int(now),
          int(now), int(now) + round(seconds), 1, f"{name}{draw.randint(int(first), int(last))}",
          "COMPLETED", constraint, sep="|")
