# The tracers of `uoplint run`. They run inside Valgrind or QEMU, so they are never sanitized.

PACKAGES += valgrind pkgconf
OPTIONAL_PACKAGES += qemu-user
.PHONY: tracers
TRACER_FOLDER := $(BUILD)/lib/uoplint/tracers
TRACER_HEADERS := core/trace/wire.h $(wildcard tracer/*.h tracer/*/*.h)
TRACER_FLAGS := -Icore -Itracer
QEMU_PLUGIN := $(TRACER_FOLDER)/qemu-plugin.so
TRACERS := $(QEMU_PLUGIN)
tidy/tracer/%: PART_FLAGS = $(TRACER_FLAGS)

$(QEMU_PLUGIN): tracer/stream.c $(wildcard tracer/qemu/*.c) $(TRACER_HEADERS)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(C_LANGUAGE) $(TRACER_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC \
	  -fvisibility=hidden -fno-plt -shared -pthread -o $@ $(filter %.c,$^) $(LDFLAGS)

valgrind_variable = $(shell pkg-config --variable=$(1) valgrind 2>/dev/null)
VALGRIND_HEADERS := $(call valgrind_variable,includedir)
ifneq ($(wildcard $(VALGRIND_HEADERS)/pub_tool_tooliface.h),)
VALGRIND_ARCH := $(call valgrind_variable,arch)
VALGRIND_PLATFORM := $(VALGRIND_ARCH)-linux
VALGRIND_TOOL := $(TRACER_FOLDER)/uoplint-$(VALGRIND_PLATFORM)
TRACERS += $(VALGRIND_TOOL)
VALGRIND_FLAGS := $(TRACER_FLAGS) -std=gnu11 -isystem $(VALGRIND_HEADERS) -DVGO_linux=1 \
  -DVGA_$(VALGRIND_ARCH)=1 -DVGP_$(VALGRIND_ARCH)_linux=1 -DVGPV_$(VALGRIND_ARCH)_linux_vanilla=1 \
  '-DVALGRIND_PLATFORM="$(VALGRIND_PLATFORM)"'
tidy/tracer/valgrind/%: PART_FLAGS = $(VALGRIND_FLAGS)

# A tool has no C library, so the user's flags, which may harden or profile, are left out.
$(VALGRIND_TOOL): tracer/stream.c $(wildcard tracer/valgrind/*.c) $(TRACER_HEADERS)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(C_LANGUAGE) $(VALGRIND_FLAGS) $(WARNINGS) -O2 -U_FORTIFY_SOURCE \
	  -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-pie -o $@ $(filter %.c,$^) \
	  -static -nodefaultlibs -nostartfiles -no-pie -u _start -s \
	  -Wl,-Ttext-segment=$(call valgrind_variable,valt_load_address) \
	  -Wl,--wrap=vgPlain_di_notify_mmap,--wrap=vgPlain_kill_self \
	  -Wl,--wrap=h_generic_calc_MAddF32,--wrap=h_generic_calc_MAddF64 \
	  -Wl,--wrap=do_minimal_initial_iropt_BB,--wrap=sanityCheckIRSB \
	  -Wl,--wrap=isFlatIRSB,--wrap=cprop_BB,--wrap=do_deadcode_BB \
	  $(shell pkg-config --libs valgrind) -lgcc-sup-$(VALGRIND_PLATFORM)
endif

all: tracers
tracers: $(TRACERS)
