# Included by the Makefile. `make bench ARGS=--help` lists the suites and options.
PEER_VENVS := .venv-mlserver/installed .venv-triton/installed

# Not in the pins, because what it depends on differs between its CPU and CUDA builds.
TORCH := torch==2.13.0

NEW_VENV = echo "installing $(@D)" >&2 && $(PYTHON) -m venv --clear $(@D)

.PHONY: bench accuracy bench-lock

# So that stdout holds the tables and nothing else.
.SILENT: bench accuracy .venv-bench/installed $(PEER_VENVS)

bench: .venv-bench/installed
	-$(MAKE) --silent --no-print-directory --keep-going $(PEER_VENVS)
	.venv-bench/bin/python -m benchmarks $(ARGS)

accuracy: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks accuracy $(ARGS)

bench-lock:
	for name in harness mlserver triton; do \
		uv pip compile --quiet --python-version 3.11 --no-header --no-annotate \
			benchmarks/requirements/$$name.in -o benchmarks/requirements/$$name.txt || exit; \
	done

.venv-bench/installed: requirements/run.txt requirements/fast.txt benchmarks/requirements/harness.txt
	$(NEW_VENV)
	$(@D)/bin/python -m pip install --quiet $(addprefix -r ,$^) $(TORCH)
	$(@D)/bin/python -m pip install --quiet --no-deps -e .
	touch $@

# Each peer needs versions that the others refuse. One that fails to install is reported as absent.
.venv-%/installed: benchmarks/requirements/%.txt
	$(NEW_VENV)
	$(@D)/bin/python -m pip install --quiet -r $<
	touch $@
