/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The subcommands. Each gets its own name as argv[0], and gives the exit code.
 */
#pragma once

int command_advise(int argc, char **argv);
int command_check(int argc, char **argv);
int command_queue(int argc, char **argv);
int command_why(int argc, char **argv);
int command_stats(int argc, char **argv);
int command_calibrate(int argc, char **argv);
int command_run(int argc, char **argv);
int command_split(int argc, char **argv);
int command_steps(int argc, char **argv);
int command_plan(int argc, char **argv);
int command_submit(int argc, char **argv);
int command_wait(int argc, char **argv);
int command_cancel(int argc, char **argv);
int command_simulate(int argc, char **argv);
int command_tune(int argc, char **argv);
