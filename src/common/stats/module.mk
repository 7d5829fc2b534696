libcommon_a_SOURCES += \
	%D%/distribution.c %D%/distribution.h %D%/export.c %D%/export.h \
	%D%/group.c %D%/group.h %D%/journal.c %D%/journal.h %D%/metrics.c \
	%D%/record.h %D%/tally.c %D%/tally.h %D%/tally_json.c
