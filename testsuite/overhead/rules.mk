# What the plugins add to a compile. OVERHEAD="--input=stb clang-22" narrows the run.
# `make bench-scaling` has ten times the loops, nesting or callees costed and compiled; SCALING=gcc
# narrows that.

.PHONY: bench-overhead bench-scaling
bench: bench-overhead bench-scaling
bench-overhead: all
	UOPLINT_BUILD=$(abspath $(BUILD)) PYTHONPATH=testsuite PYTHONDONTWRITEBYTECODE=1 \
	  $(PYTHON) testsuite/overhead/overhead.py $(OVERHEAD)
bench-scaling: all
	UOPLINT_BUILD=$(abspath $(BUILD)) PYTHONPATH=testsuite $(PYTHON) -B -m overhead.scaling $(SCALING)

# One benchmark at a time.
ifneq ($(filter bench,$(MAKECMDGOALS)),)
bench-scaling: bench-overhead
bench-gate: bench-scaling
endif
