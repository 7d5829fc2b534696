# One Makefile for the tree. Folders list their files in a module.mk.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(JSON_CFLAGS) $(FORMATS_CFLAGS) \
	$(CMOCKA_CFLAGS) -DPLUGIN_DIRECTORY='"$(libdir)/slurm-hetero"'
AM_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden -Wall -Wextra \
	-Wshadow -Wformat=2 -Wno-format-truncation -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla $(WERROR) $(CHECK_CFLAGS)
AM_LDFLAGS = -Wl,-z,relro -Wl,-z,now -Wl,--as-needed

# Archives, so that each program takes only the objects that it uses.
noinst_LIBRARIES = libcommon.a libshetero.a
libcommon_a_SOURCES =
libshetero_a_SOURCES =

bin_PROGRAMS = shetero
shetero_SOURCES = src/shetero/main.c
shetero_LDFLAGS = $(AM_LDFLAGS) -pie
shetero_LDADD = libshetero.a libcommon.a $(FORMATS_LIBS) $(JSON_LIBS) -lm

# Unit tests and benchmarks: tests/unit/NAME is built from tests/unit/NAME.c.
LDADD = $(shetero_LDADD) $(CMOCKA_LIBS)
unit_tests =
benchmarks =
EXTRA_PROGRAMS = $(benchmarks)
CLEANFILES = $(benchmarks)
if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests)
noinst_PROGRAMS = tests/live/grant
TESTS = $(unit_tests)
endif

EXTRA_DIST = README.md

include src/common/module.mk
include src/shetero/module.mk
include src/shetero/runner/module.mk
include src/plugins/module.mk
include contribs/bench/module.mk
include contribs/packaging.mk
include tests/unit/module.mk
include tests/fuzz/module.mk

.PHONY: benchmarks deb rpm print-cppflags
benchmarks: $(benchmarks)

print-cppflags:
	@printf '%s ' $(AM_CPPFLAGS) -isystem '$(abs_top_builddir)/slurm-include' \
		-isystem '$(SLURM_SOURCE)' -DHETERO_SLURM_RELEASE=\"0\"; echo
