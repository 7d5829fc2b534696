libcommon_a_SOURCES += \
	%D%/billing.c %D%/billing.h %D%/classes.c %D%/cluster.c %D%/cluster.h \
	%D%/hint.c %D%/hint.h %D%/job.h %D%/note.c %D%/note.h \
	%D%/reason.c %D%/reason.h \
	%D%/settings.c %D%/settings.h %D%/traits.c %D%/traits.h \
	%D%/variants.c %D%/variants.h
