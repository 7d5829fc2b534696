shetero_SOURCES += %D%/commands.h

libshetero_a_SOURCES += \
	%D%/cli.c %D%/cli.h \
	%D%/report/progress.c %D%/report/progress.h \
	%D%/report/table.c %D%/report/table.h \
	%D%/slurm/command.c %D%/slurm/command.h \
	%D%/slurm/site.c %D%/slurm/site.h %D%/slurm/site_live.c
