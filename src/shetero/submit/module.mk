shetero_SOURCES += src/shetero/submit.c

libshetero_a_SOURCES += \
	%D%/choose.c %D%/choose.h \
	%D%/comment.c %D%/comment.h \
	%D%/dry_run.c \
	%D%/fit.c %D%/fit.h \
	%D%/forecast.c %D%/forecast.h \
	%D%/forecast_queue.c \
	%D%/jobs.c \
	%D%/pace.c %D%/pace.h \
	%D%/script.c %D%/script.h \
	%D%/send.c %D%/send.h \
	%D%/submission.c %D%/submission.h
