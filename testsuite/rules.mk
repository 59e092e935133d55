# Unit tests are in CUnit. Tests of the built programs, with real compilers, are in pytest.

PACKAGES += libcunit1-dev python3-pytest llvm-22 libstb-dev libeigen3-dev git
PACKAGES += gcc-12-plugin-dev clang-22 libclang-22-dev llvm-22-dev lld-22
# The rest of the compiler matrix.
OPTIONAL_PACKAGES += gfortran gcc-11 g++-11 gfortran-11 gcc-11-plugin-dev \
  gcc-aarch64-linux-gnu g++-12-aarch64-linux-gnu gcc-12-plugin-dev-aarch64-linux-gnu
OPTIONAL_PACKAGES += clang-14 libclang-14-dev llvm-14-dev clang-19 libclang-19-dev llvm-19-dev lld-19
# The page's browser, perf, the Meson example, and system libraries whose loops are analysed.
OPTIONAL_PACKAGES += chromium linux-perf meson libjpeg62-turbo libssl3
.PHONY: check-unit check-programs

# testsuite/unit/NAME_test.c defines NAME_tests. `make check-unit SUITE=NAME` runs just that one.
UNIT_SOURCES := $(wildcard testsuite/unit/*.c)
UNIT_SUITES := $(patsubst testsuite/unit/%_test.c,SUITE(%),$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_TESTS := $(BUILD)/test/unit
$(BUILD)/obj/testsuite/% tidy/testsuite/%: PART_FLAGS = $(CORE_FLAGS) -Itestsuite
$(call objects,testsuite/unit/main.c) tidy/testsuite/unit/main.c: \
  PART_FLAGS = $(CORE_FLAGS) -Itestsuite '-DSUITES=$(UNIT_SUITES)'
$(call objects,testsuite/unit/main.c): testsuite/unit

$(UNIT_TESTS): $(call objects,$(UNIT_SOURCES)) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LINK)$(CXX) -o $@ $^ -lcunit $(CORE_LINK)

check: check-unit check-programs

check-unit: $(UNIT_TESTS)
	$(UNIT_TESTS) $(SUITE)

check-programs: all
	UOPLINT_BUILD=$(abspath $(BUILD)) PYTHONDONTWRITEBYTECODE=1 $(TEST_ENVIRONMENT) \
	  $(PYTHON) -m pytest -q $(TESTS)

# The unit tests, which hold the fuzzers and the test of threads, under each sanitizer. A damaged
# record can make MessagePack ask for any amount of memory, and is refused when it gets none.
.PHONY: check-sanitized check-programs-sanitized check-threads
WITH_ASAN = $(MAKE) --no-print-directory BUILD=$(BUILD)/asan SANITIZE=address,undefined
WITH_TSAN = $(MAKE) --no-print-directory BUILD=$(BUILD)/tsan SANITIZE=thread
check-sanitized:
	+ASAN_OPTIONS=allocator_may_return_null=1 $(WITH_ASAN) check-unit
	+$(WITH_TSAN) check-unit SUITE=api
	+$(WITH_TSAN) check-unit SUITE=replay
	+$(WITH_TSAN) check-threads

# The command's own threads, for TSan to watch. It costs several records at once, and reads a library
# that is large enough to be cut into parts.
RECORDED := testsuite/compatibility/data/0.2.0
check-threads: $(COMMAND)
	$(COMMAND) report --remarks=all --view=instructions $(RECORDED) >/dev/null
	$(COMMAND) check $(RECORDED) --against $(RECORDED) >/dev/null
	$(COMMAND) analyze --jobs=3 $$($(CC) -print-file-name=libzstd.so) >/dev/null

# The other tests too. A compiler needs ASan's library before it loads a plugin, leaks by design, and
# may have an operator delete of its own.
check-programs-sanitized:
	+$(WITH_ASAN) check-programs TEST_ENVIRONMENT="ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0 \
	  LD_PRELOAD='$$($(CC) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)'"
