# Included by the Makefile. `make bench ARGS=--help` lists the suites and options.
PEER_VENVS := .venv-mlserver/installed .venv-triton/installed
# MLServer and PyTriton do not install on Python 3.15, so they run on the newest that both accept.
PEER_PYTHON := 3.12

# Not in the pins, because what it depends on differs between its CPU and CUDA builds.
TORCH := torch==2.16.0

NEW_VENV = echo "installing $(@D)" >&2 && $(1) -m venv --clear $(@D)

.PHONY: bench accuracy bench-lock

# So that stdout holds the tables and nothing else.
.SILENT: bench accuracy .venv-bench/installed $(PEER_VENVS)

bench: .venv-bench/installed
	-$(MAKE) --silent --no-print-directory --keep-going $(PEER_VENVS)
	# pip has compiled the peers, and a start-up is timed with both sides compiled.
	.venv-bench/bin/python -m compileall -q app
	.venv-bench/bin/python -m benchmarks $(ARGS)

accuracy: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks accuracy $(ARGS)

bench-lock:
	cd benchmarks/requirements && $(PIN) harness.in -o harness.txt
	cd benchmarks/requirements && $(PIN) --python-version $(PEER_PYTHON) mlserver.in -o mlserver.txt
	cd benchmarks/requirements && $(PIN) --python-version $(PEER_PYTHON) triton.in -o triton.txt

.venv-bench/installed: requirements/run.txt requirements/fast.txt benchmarks/requirements/harness.txt
	$(call NEW_VENV,$(PYTHON))
	$(@D)/bin/python -m pip install --quiet $(addprefix -r ,$^) $(TORCH)
	$(@D)/bin/python -m pip install --quiet --no-deps -e .
	touch $@

# Each peer needs versions that the others refuse. One that fails to install is reported as absent.
.venv-%/installed: benchmarks/requirements/%.txt
	$(call NEW_VENV,PYENV_VERSION=$(PEER_PYTHON) python$(PEER_PYTHON))
	$(@D)/bin/python -m pip install --quiet -r $<
	touch $@
