# HETERO_SLURM: find the private headers of the installed Slurm release.
#
# The plugins use slurmctld's own structures, so the headers must match down to
# the micro version. The source tree need not be configured: the two headers
# that its configure would write are made here.
AC_DEFUN([HETERO_SLURM], [
AC_ARG_ENABLE([plugins],
  [AS_HELP_STRING([--disable-plugins], [build the shetero command alone])],
  [], [enable_plugins=yes])
AC_ARG_WITH([slurm-source],
  [AS_HELP_STRING([--with-slurm-source=DIR],
    [source tree of the Slurm release that will load the plugins])])
AC_ARG_VAR([SLURM_VERSION],
  [the Slurm release to build for (default: that of the installed slurmctld)])
AM_CONDITIONAL([PLUGINS], [test "$enable_plugins" = yes])

AS_IF([test "$enable_plugins" = yes], [
  AS_IF([test -z "$with_slurm_source"],
    [AC_MSG_ERROR([the plugins need Slurm's source: pass --with-slurm-source=DIR, or let contribs/bootstrap get it])])
  AS_IF([test ! -f "$with_slurm_source/META" ||
         test ! -f "$with_slurm_source/src/slurmctld/slurmctld.h"],
    [AC_MSG_ERROR([$with_slurm_source is not a Slurm source tree])])
  SLURM_SOURCE=$(cd "$with_slurm_source" && pwd)

  hetero_meta() {
    awk -v key="$[]1:" '$[]1 == key { print $[]2; exit }' "$SLURM_SOURCE/META"
  }
  hetero_major=$(hetero_meta Major)
  hetero_minor=$(hetero_meta Minor)
  hetero_micro=$(hetero_meta Micro)
  hetero_source_version=$hetero_major.$hetero_minor.$hetero_micro

  AS_IF([test -z "$SLURM_VERSION"], [
    AC_PATH_PROG([SLURMCTLD], [slurmctld], [], [$PATH:/usr/sbin:/usr/local/sbin])
    AS_IF([test -z "$SLURMCTLD"],
      [AC_MSG_ERROR([no slurmctld found: put it on PATH, or name its release with SLURM_VERSION=$hetero_source_version])])
    hetero_installed=$("$SLURMCTLD" -V | awk '{ sub(/-.*/, "", $[]2); print $[]2 }')
  ], [hetero_installed=$SLURM_VERSION])

  AC_MSG_CHECKING([Slurm's release])
  AC_MSG_RESULT([$hetero_installed])
  AS_IF([test "$hetero_installed" != "$hetero_source_version"],
    [AC_MSG_ERROR([the installed Slurm is $hetero_installed, but $SLURM_SOURCE holds $hetero_source_version])])
  AS_IF([test "$hetero_major" -lt 22],
    [AC_MSG_ERROR([Slurm $hetero_installed is too old: 22.05 or later is needed])])

  mkdir -p slurm-include/slurm
  # NDEBUG: Slurm's assertions call checks that release builds lack.
  printf '#define %s 1\n' NDEBUG HAVE_SYS_TYPES_H >slurm-include/config.h
  hetero_number=$(printf 0x%02x%02x%02x "$hetero_major" "${hetero_minor#0}" \
    "$hetero_micro")
  sed "s/^.undef SLURM_VERSION_NUMBER/#define SLURM_VERSION_NUMBER $hetero_number/" \
    "$SLURM_SOURCE/slurm/slurm_version.h.in" >slurm-include/slurm/slurm_version.h
  AC_SUBST([SLURM_SOURCE])
  AC_SUBST([SLURM_RELEASE], [$hetero_source_version])
])
])
