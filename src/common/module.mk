libcommon_a_SOURCES += \
	%D%/balance/balance.c %D%/balance/balance.h %D%/balance/energy.c \
	%D%/balance/energy.h %D%/balance/refine.c %D%/balance/refine.h \
	%D%/balance/relation.c %D%/balance/relation.h \
	%D%/base/alloc.c %D%/base/alloc.h %D%/base/clock.h \
	%D%/base/duration.c %D%/base/duration.h %D%/base/error.c \
	%D%/base/error.h %D%/base/heap.c %D%/base/heap.h %D%/base/id_map.c \
	%D%/base/id_map.h %D%/base/json.c %D%/base/json.h %D%/base/map.c \
	%D%/base/map.h %D%/base/random.c %D%/base/random.h %D%/base/store.c \
	%D%/base/store.h %D%/base/text.c %D%/base/text.h %D%/base/writer.c \
	%D%/base/writer.h \
	%D%/learn/class_runs.c %D%/learn/class_runs.h %D%/learn/drift.c \
	%D%/learn/history.c %D%/learn/history.h %D%/learn/identity.c \
	%D%/learn/identity.h %D%/learn/tails.c \
	%D%/learn/profile.c %D%/learn/profile.h %D%/learn/series.c \
	%D%/learn/series.h %D%/learn/speedup.c %D%/learn/stored.c \
	%D%/learn/tables.c %D%/learn/tables.h %D%/learn/timeouts.c \
	%D%/learn/timeouts.h \
	%D%/model/billing.c %D%/model/billing.h %D%/model/classes.c \
	%D%/model/cluster.c %D%/model/cluster.h %D%/model/grant.c \
	%D%/model/grant.h %D%/model/hint.c %D%/model/hint.h %D%/model/job.h \
	%D%/model/note.c %D%/model/note.h %D%/model/reason.c \
	%D%/model/reason.h %D%/model/request.c %D%/model/request.h \
	%D%/model/resources.h %D%/model/settings.c %D%/model/settings.h \
	%D%/model/timeline.c %D%/model/timeline.h %D%/model/traits.c \
	%D%/model/traits.h %D%/model/tres.c %D%/model/tres.h \
	%D%/model/variants.c %D%/model/variants.h \
	%D%/policy/availability.c %D%/policy/availability.h \
	%D%/policy/candidates.c %D%/policy/candidates.h %D%/policy/changes.c \
	%D%/policy/changes.h %D%/policy/components.c %D%/policy/components.h \
	%D%/policy/cost.c %D%/policy/cost.h %D%/policy/demand.c \
	%D%/policy/demand.h %D%/policy/edges.c %D%/policy/edges.h \
	%D%/policy/ending.c %D%/policy/ending.h %D%/policy/engine.c \
	%D%/policy/engine.h %D%/policy/explain.c %D%/policy/explain.h \
	%D%/policy/graph.c %D%/policy/graph.h %D%/policy/kept_by.c \
	%D%/policy/kept_by.h %D%/policy/load.c %D%/policy/load.h \
	%D%/policy/namesakes.c %D%/policy/namesakes.h %D%/policy/order.c \
	%D%/policy/order.h %D%/policy/overtaking.c %D%/policy/overtaking.h \
	%D%/policy/parallel.c %D%/policy/parallel.h %D%/policy/pass.c \
	%D%/policy/pass.h %D%/policy/placement.c %D%/policy/placement.h \
	%D%/policy/rank.c %D%/policy/rank.h %D%/policy/ready.c \
	%D%/policy/ready.h %D%/policy/records.h %D%/policy/runs.c \
	%D%/policy/runs.h %D%/policy/stock_model.c \
	%D%/policy/stock_model.h %D%/policy/update.c %D%/policy/user_usage.c \
	%D%/policy/user_usage.h %D%/policy/variants.c %D%/policy/variants.h \
	%D%/policy/waiting.c %D%/policy/waiting.h %D%/policy/walk.h \
	%D%/policy/workflow.c %D%/policy/workflow.h \
	%D%/stats/distribution.c %D%/stats/distribution.h %D%/stats/export.c \
	%D%/stats/export.h %D%/stats/group.c %D%/stats/group.h \
	%D%/stats/journal.c %D%/stats/journal.h %D%/stats/metrics.c \
	%D%/stats/record.h %D%/stats/tally.c %D%/stats/tally.h \
	%D%/stats/tally_json.c
