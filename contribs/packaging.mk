# What is installed besides the programs, the tarball, and the packages.

nobase_dist_doc_DATA = README.md CONTRIBUTING.md \
	doc/admin.md doc/architecture.md doc/balancing.md doc/benchmarks.md \
	doc/centres.md doc/explaining.md doc/learning.md doc/methods.md doc/planning.md \
	doc/reference.md doc/releases.md doc/simulation.md doc/statistics.md \
	doc/testing.md doc/users.md doc/workflows.md doc/images/statistics.png
dist_man_MANS = doc/man/shetero.1 doc/man/hetero.8
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = contribs/completion/shetero

# "shetero steps" finds these from its own path, also in the build.
stepsdir = $(bindir)/../share/slurm-hetero
dist_steps_DATA = contribs/steps/cli_filter.lua
dist_steps_SCRIPTS = contribs/steps/srun
noinst_SCRIPTS = steps/srun

steps/srun: contribs/steps/srun
	$(AM_V_GEN)$(MKDIR_P) steps && $(INSTALL_SCRIPT) $(srcdir)/contribs/steps/srun $@

EXTRA_DIST += hetero.spec.in
CLEANFILES += hetero.spec steps/srun

AM_DISTCHECK_CONFIGURE_FLAGS = --disable-plugins
if PLUGINS
AM_DISTCHECK_CONFIGURE_FLAGS += --enable-plugins \
	--with-slurm-source='$(SLURM_SOURCE)' SLURM_VERSION=$(SLURM_RELEASE)
endif

hetero.spec: hetero.spec.in Makefile
	$(AM_V_GEN)sed 's/[@]VERSION[@]/$(VERSION)/' $(srcdir)/hetero.spec.in >$@

# In EXTRA_DIST, these would bring along what was built in their namesakes.
whole_directories = contribs debian doc etc tests

dist-hook: hetero.spec
	grep -q '^slurm-hetero ($(VERSION)) ' $(srcdir)/debian/changelog
	cp hetero.spec $(distdir)
	chmod -R u+w $(distdir)
	tar -cf - -C $(srcdir) --exclude=.deps --exclude=.dirstamp \
		--exclude='*.o' --exclude='*.log' --exclude='*.trs' --exclude=__pycache__ \
		$(whole_directories) | tar -xf - -C $(distdir)
	cd $(distdir) && rm -f $(unit_tests) $(benchmarks)

if PLUGINS
deb: dist
	rm -rf packages/deb && mkdir -p packages/deb
	tar -xzf $(distdir).tar.gz -C packages/deb
	cd packages/deb/$(distdir) && MAKEFLAGS= \
		HETERO_SLURM_SOURCE='$(SLURM_SOURCE)' dpkg-buildpackage -b -us -uc

rpm: dist
	MAKEFLAGS= rpmbuild -tb $(RPMBUILD_FLAGS) \
		--define '_topdir $(abs_builddir)/packages/rpm' \
		--define 'slurm_source $(SLURM_SOURCE)' $(distdir).tar.gz
endif

clean-local:
	rm -rf packages
