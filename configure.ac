AC_INIT([hetero], [0.1.0])
AC_CONFIG_SRCDIR([src/shetero/main.c])
AC_CONFIG_AUX_DIR([auxdir])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([JSON], [json-c >= 0.14])
PKG_CHECK_MODULES([FORMATS], [expat yaml-0.1 zlib])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing])])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers=LIST],
    [build with -fsanitize=LIST (default list: address,undefined)])],
  [], [enable_sanitizers=no])
AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
AS_IF([test "$enable_sanitizers" = no],
  [CHECK_CFLAGS="-fstack-protector-strong -fstack-clash-protection"
   # Fortification needs the optimiser, and a packager may have set a level.
   AS_CASE(["$CPPFLAGS $CFLAGS"], [*_FORTIFY_SOURCE*], [],
     [*-O[[123s]]*],
     [CHECK_CFLAGS="$CHECK_CFLAGS -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2"])],
  [CHECK_CFLAGS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all"
   CHECK_CFLAGS="$CHECK_CFLAGS -fno-omit-frame-pointer"])
AC_SUBST([CHECK_CFLAGS])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
# A newer library may deprecate a call whose successor older ones lack.
AS_IF([test "$enable_werror" = yes],
  [AC_SUBST([WERROR], ["-Werror -Wno-error=deprecated-declarations"])])

AC_ARG_ENABLE([assertions],
  [AS_HELP_STRING([--enable-assertions],
    [stop slurmctld when the plugin breaks a rule of its own; for tests])],
  [], [enable_assertions=no])
AS_IF([test "$enable_sanitizers" != no], [enable_assertions=yes])
AS_IF([test "$enable_assertions" = yes],
  [AC_SUBST([ASSERTIONS], [-DHETERO_ASSERTIONS])])

HETERO_SLURM

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
