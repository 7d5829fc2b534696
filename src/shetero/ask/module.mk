shetero_SOURCES += src/shetero/check.c src/shetero/queue.c src/shetero/why.c
libshetero_a_SOURCES += \
	%D%/audit.c %D%/check.h %D%/job_ids.c %D%/jobs.c %D%/jobs.h \
	%D%/links.c %D%/outlook.c %D%/outlook.h %D%/predict.c %D%/probe.c \
	%D%/reasons.c %D%/reasons.h %D%/wrappers.c

unit_tests += tests/unit/ask_outlook tests/unit/ask_status tests/unit/model_note
