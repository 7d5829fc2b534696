EXTRA_DIST += %D%/exports.map

if PLUGINS
slurm_cppflags = -isystem $(top_builddir)/slurm-include -isystem $(SLURM_SOURCE) \
	$(ASSERTIONS) -DHETERO_SLURM_RELEASE=\"$(SLURM_RELEASE)\"
# "-z now": should slurmctld lack a function, the sched wrapper fails to load and
# Slurm takes the stock plugin, instead of dying at the first call. The select
# wrapper, which clients load too, must therefore call none of Slurm's.
plugin_ldflags = $(AM_LDFLAGS) -shared \
	-Wl,--version-script=$(top_srcdir)/%D%/exports.map
wrapper_sources = %D%/compat.h %D%/hooks.h %D%/stock.c %D%/stock.h

plugindir = $(libdir)/slurm-hetero
plugin_PROGRAMS = plugins/select_cons_tres.so plugins/sched_backfill.so

plugins_select_cons_tres_so_SOURCES = $(wrapper_sources) \
	%D%/select/select_wrapper.c
plugins_select_cons_tres_so_CPPFLAGS = $(AM_CPPFLAGS) $(slurm_cppflags)
plugins_select_cons_tres_so_LDFLAGS = $(plugin_ldflags)
plugins_select_cons_tres_so_LDADD = -ldl

plugins_sched_backfill_so_SOURCES = $(wrapper_sources) \
	%D%/sched/sched_wrapper.c \
	%D%/adapter/allow_list.c %D%/adapter/allow_list.h %D%/adapter/apply.c \
	%D%/adapter/apply.h %D%/adapter/budget.h %D%/adapter/clock.c \
	%D%/adapter/clock.h %D%/adapter/closure.c %D%/adapter/closure.h \
	%D%/adapter/cycle.c %D%/adapter/cycle.h %D%/adapter/events.c \
	%D%/adapter/events.h %D%/adapter/fingerprint.h %D%/adapter/footprint.c \
	%D%/adapter/footprint.h %D%/adapter/handoff.c %D%/adapter/handoff.h \
	%D%/adapter/hooks.c %D%/adapter/hooks.h %D%/adapter/job_fields.c \
	%D%/adapter/job_fields.h %D%/adapter/links.c %D%/adapter/links.h \
	%D%/adapter/locking.c %D%/adapter/locking.h %D%/adapter/log.c \
	%D%/adapter/log.h %D%/adapter/nodes.c %D%/adapter/nodes.h \
	%D%/adapter/partition_choice.c %D%/adapter/partition_choice.h \
	%D%/adapter/partitions.c %D%/adapter/partitions.h \
	%D%/adapter/persistence.c %D%/adapter/persistence.h %D%/adapter/pins.c \
	%D%/adapter/pins.h %D%/adapter/priority.c %D%/adapter/priority.h \
	%D%/adapter/records.c %D%/adapter/records.h %D%/adapter/request.c \
	%D%/adapter/request.h %D%/adapter/selection.c %D%/adapter/selection.h \
	%D%/adapter/shared.h %D%/adapter/site.c %D%/adapter/site.h \
	%D%/adapter/snapshot.c %D%/adapter/snapshot.h \
	%D%/adapter/stock_priority.c %D%/adapter/stock_priority.h \
	%D%/adapter/sweep.c %D%/adapter/sweep.h %D%/adapter/top.c \
	%D%/adapter/top.h %D%/adapter/trace.c %D%/adapter/trace.h \
	%D%/adapter/trial.c %D%/adapter/trial.h %D%/adapter/variants.c \
	%D%/adapter/variants.h %D%/adapter/waits.c %D%/adapter/waits.h \
	%D%/adapter/wakeup.c %D%/adapter/wakeup.h %D%/adapter/worker.c \
	%D%/adapter/worker.h
plugins_sched_backfill_so_CPPFLAGS = $(AM_CPPFLAGS) $(slurm_cppflags)
# "-z nodelete": a writer that hangs on a disk may wake after Slurm has unloaded
# the plugin. Static variables thus keep their values from one load to the next.
plugins_sched_backfill_so_LDFLAGS = $(plugin_ldflags) -Wl,-z,nodelete
plugins_sched_backfill_so_LDADD = libcommon.a $(JSON_LIBS) -lm -ldl
endif

DISTCLEANFILES = slurm-include/config.h slurm-include/slurm/slurm_version.h
