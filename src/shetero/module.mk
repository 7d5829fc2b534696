shetero_SOURCES += \
	%D%/commands/advise.c %D%/commands/calibrate.c %D%/commands/check.c \
	%D%/commands/commands.h %D%/commands/plan.c %D%/commands/queue.c \
	%D%/commands/run.c %D%/commands/simulate.c %D%/commands/split.c \
	%D%/commands/stats.c %D%/commands/submit.c %D%/commands/tune.c \
	%D%/commands/cancel.c %D%/commands/wait.c %D%/commands/why.c

libshetero_a_SOURCES += \
	%D%/cli.c %D%/cli.h \
	%D%/advise/advice.c %D%/advise/advice.h %D%/advise/gain.c \
	%D%/advise/gain.h %D%/advise/generations.c %D%/advise/generations.h \
	%D%/advise/node_uses.c %D%/advise/node_uses.h %D%/advise/proposal.c \
	%D%/advise/proposal.h %D%/advise/report.c %D%/advise/report.h \
	%D%/advise/report_json.c %D%/advise/spanning.c %D%/advise/spanning.h \
	%D%/advise/speed_fit.c %D%/advise/speed_fit.h %D%/advise/variation.c \
	%D%/advise/variation.h %D%/advise/warm_start.c %D%/advise/warm_start.h \
	%D%/calibrate/benchmark.c %D%/calibrate/benchmark.h \
	%D%/calibrate/calibrate.c %D%/calibrate/calibrate.h \
	%D%/calibrate/calibration.h %D%/calibrate/factors.c \
	%D%/calibrate/factors.h %D%/calibrate/measure.c \
	%D%/calibrate/measure.h %D%/calibrate/report.c %D%/calibrate/report.h \
	%D%/calibrate/targets.c %D%/calibrate/targets.h \
	%D%/check/audit.c %D%/check/audit.h %D%/check/check.c \
	%D%/check/check.h %D%/check/findings.c %D%/check/findings.h \
	%D%/check/placement.c %D%/check/placement.h %D%/check/probe.c \
	%D%/check/probe.h %D%/check/wrappers.c %D%/check/wrappers.h \
	%D%/formats/delimited.c %D%/formats/delimited.h \
	%D%/formats/hostlist.c %D%/formats/hostlist.h \
	%D%/formats/pool.c %D%/formats/pool.h %D%/formats/shell.c \
	%D%/formats/shell.h %D%/formats/source.c %D%/formats/source.h \
	%D%/formats/config/conf.c %D%/formats/config/conf.h \
	%D%/formats/config/conf_edit.c %D%/formats/config/conf_edit.h \
	%D%/formats/config/conf_nodes.c %D%/formats/config/conf_nodes.h \
	%D%/formats/config/select_rules.c %D%/formats/config/select_rules.h \
	%D%/formats/config/slurm_conf.c %D%/formats/config/slurm_conf.h \
	%D%/formats/history/history.c %D%/formats/history/history.h \
	%D%/formats/history/journal.c %D%/formats/history/readers.h \
	%D%/formats/history/sacct.c %D%/formats/history/sacct_json.c \
	%D%/formats/history/sacct_json.h %D%/formats/history/sacct_row.c \
	%D%/formats/history/sacct_row.h %D%/formats/history/sheet.c \
	%D%/formats/history/sheet.h %D%/formats/history/swf.c \
	%D%/formats/history/trace.c %D%/formats/history/trace.h \
	%D%/formats/workflow/builder.c %D%/formats/workflow/builder.h \
	%D%/formats/workflow/dax.c %D%/formats/workflow/fields.c \
	%D%/formats/workflow/fields.h %D%/formats/workflow/foreach.c \
	%D%/formats/workflow/foreach.h %D%/formats/workflow/native.c \
	%D%/formats/workflow/samples.c %D%/formats/workflow/samples.h \
	%D%/formats/workflow/options.c %D%/formats/workflow/options.h \
	%D%/formats/workflow/readers.h %D%/formats/workflow/task_jobs.c \
	%D%/formats/workflow/task_jobs.h %D%/formats/workflow/tree.c \
	%D%/formats/workflow/tree.h %D%/formats/workflow/variants.c \
	%D%/formats/workflow/variants.h %D%/formats/workflow/wfformat.c \
	%D%/formats/workflow/workflow.c %D%/formats/workflow/workflow.h \
	%D%/model/graph.c %D%/model/graph.h %D%/model/job_spec.c \
	%D%/model/job_spec.h \
	%D%/planner/best.c %D%/planner/best.h %D%/planner/dag.c \
	%D%/planner/dag.h %D%/planner/evolve.c %D%/planner/evolve.h \
	%D%/planner/generate.c %D%/planner/generate.h %D%/planner/host_index.c \
	%D%/planner/host_index.h %D%/planner/list_scheduler.c \
	%D%/planner/list_scheduler.h %D%/planner/machine.c \
	%D%/planner/machine.h %D%/planner/measures.c %D%/planner/measures.h \
	%D%/planner/methods.c %D%/planner/methods.h %D%/planner/model.c \
	%D%/planner/model.h %D%/planner/node_groups.c \
	%D%/planner/node_groups.h %D%/planner/plan.c %D%/planner/plan.h \
	%D%/planner/planner.c %D%/planner/planner.h %D%/planner/ranks.c \
	%D%/planner/ranks.h %D%/planner/seeds.c %D%/planner/seeds.h \
	%D%/planner/validate.c \
	%D%/planner/energy/anneal.c %D%/planner/energy/anneal.h \
	%D%/planner/energy/deadline.c %D%/planner/energy/deadline.h \
	%D%/planner/energy/energy.c %D%/planner/energy/energy.h \
	%D%/planner/energy/levels.c %D%/planner/energy/levels.h \
	%D%/planner/energy/objective.c %D%/planner/energy/objective.h \
	%D%/planner/energy/replay.c %D%/planner/energy/replay.h \
	%D%/planner/energy/runs.c %D%/planner/energy/runs.h \
	%D%/planner/energy/scaling.c %D%/planner/energy/scaling.h \
	%D%/planner/energy/search.c %D%/planner/energy/search.h \
	%D%/query/critical_path.c %D%/query/critical_path.h \
	%D%/query/dependencies.c %D%/query/dependencies.h \
	%D%/query/estimates.c %D%/query/estimates.h %D%/query/reasons.c \
	%D%/query/reasons.h %D%/query/workflows.c %D%/query/workflows.h \
	%D%/report/html.c %D%/report/html.h %D%/report/plot.c \
	%D%/report/plot.h %D%/report/progress.c %D%/report/progress.h \
	%D%/report/table.c %D%/report/table.h %D%/report/wrap.c \
	%D%/report/wrap.h \
	%D%/report/plan/gantt.c %D%/report/plan/json.c \
	%D%/report/plan/pictures.c %D%/report/plan/report.h \
	%D%/report/plan/rows.c %D%/report/plan/rows.h \
	%D%/report/plan/summary.c \
	%D%/simulator/batch.c %D%/simulator/batch.h %D%/simulator/compare.c \
	%D%/simulator/compare.h %D%/simulator/controller.h \
	%D%/simulator/fair_share.c %D%/simulator/fair_share.h \
	%D%/simulator/forecast.c %D%/simulator/forecast.h \
	%D%/simulator/input.c %D%/simulator/input.h %D%/simulator/jobs.c \
	%D%/simulator/jobs.h %D%/simulator/nodes.c %D%/simulator/nodes.h \
	%D%/simulator/passes.c %D%/simulator/passes.h %D%/simulator/replay.c \
	%D%/simulator/replay.h %D%/simulator/search.c %D%/simulator/search.h \
	%D%/simulator/stream.c %D%/simulator/stream.h \
	%D%/simulator/workflow_trace.c %D%/simulator/workflow_trace.h \
	%D%/slurm/command.c %D%/slurm/command.h %D%/slurm/control.c \
	%D%/slurm/control.h %D%/slurm/job_ids.c \
	%D%/slurm/queue.c %D%/slurm/queue.h %D%/slurm/site.c %D%/slurm/site.h \
	%D%/slurm/site_live.c %D%/slurm/site_live.h \
	%D%/stats/figures.c %D%/stats/figures.h %D%/stats/files.c \
	%D%/stats/files.h %D%/stats/filter.c %D%/stats/filter.h \
	%D%/stats/page.c %D%/stats/page.h %D%/stats/recent.c \
	%D%/stats/recent.h %D%/stats/recount.c %D%/stats/recount.h \
	%D%/stats/speeds.c %D%/stats/speeds.h %D%/stats/tables.c \
	%D%/stats/tables.h \
	%D%/submit/choose.c %D%/submit/choose.h %D%/submit/comment.c \
	%D%/submit/comment.h %D%/submit/deadline.c %D%/submit/deadline.h \
	%D%/submit/dry_run.c %D%/submit/environment.c \
	%D%/submit/environment.h %D%/submit/fit.c %D%/submit/fit.h \
	%D%/submit/jobs.c %D%/submit/logs.c %D%/submit/logs.h \
	%D%/submit/record.c %D%/submit/record.h %D%/submit/resume.c \
	%D%/submit/resume.h %D%/submit/script.c %D%/submit/script.h \
	%D%/submit/selection.c %D%/submit/selection.h \
	%D%/submit/send.c %D%/submit/send.h %D%/submit/submission.c \
	%D%/submit/submission.h %D%/submit/watch.c %D%/submit/watch.h
