/* The Valgrind tool. It is linked with Valgrind's core, which is under the GPL, so it is a program
 * of its own that only writes events. */
#include "instrument.h"
#include "stream.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_clientstate.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_options.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vkiscnums.h"

#define SOCKET_OPTION "--socket="

/* The core has these, though its headers for tools leave them out. */
extern SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
extern SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT size, UInt protection, Int descriptor,
                                                      Off64T offset);
extern Int VG_(safe_fd)(Int descriptor);
extern struct { Int descriptor; } VG_(log_output_sink);
extern UWord *VG_(client_auxv);

static Int inherited_socket = -1;
static ThreadId running_thread = VG_INVALID_THREADID;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for what rules.mk wraps. */

/* Reading symbols and DWARF would be most of a short run, and nothing here uses them. */
ULong __wrap_vgPlain_di_notify_mmap(void) {
  return 0;
}

/* Checking the form of each block several times over is a fifth of translating it. */
void __wrap_sanityCheckIRSB(void) {}

Bool __wrap_isFlatIRSB(void) {
  return True;
}

/* Events add nothing that these would fold or drop. Only the calls after instrument() are wrapped.
 */
IRSB *__wrap_cprop_BB(IRSB *block) {
  return block;
}

void __wrap_do_deadcode_BB(void) {}

/* The core calls this last, if the program died of a signal. */
void __real_vgPlain_kill_self(Int signal);
void __wrap_vgPlain_kill_self(Int signal) {
  stream_report_signal(signal);
  __real_vgPlain_kill_self(signal);
}

/* NOLINTEND(bugprone-reserved-identifier) */

long tracer_system_call(long number, long first, long second, long third, long fourth) {
  SysRes result = VG_(do_syscall)(number, first, second, third, fourth, 0, 0, 0, 0);
  return sr_isError(result) ? -(long)sr_Err(result) : (long)sr_Res(result);
}

void *tracer_map_ring(int descriptor) {
  SysRes result = VG_(am_shared_mmap_file_float_valgrind)(
      WIRE_RING_BYTES, VKI_PROT_READ | VKI_PROT_WRITE, descriptor, 0);
  return sr_isError(result) ? NULL : (void *)sr_Res(result);
}

void tracer_unmap_ring(void *ring) {
  VG_(am_munmap_valgrind)((Addr)ring, WIRE_RING_BYTES);
}

static Bool starts_with(const HChar *string, const HChar *prefix) {
  return VG_(strncmp)(string, prefix, VG_(strlen)(prefix)) == 0;
}

static Bool take_option(const HChar *option) {
  return VG_INT_CLO(option, "--socket", inherited_socket);
}

static void print_usage(void) {
  VG_(printf)("    " SOCKET_OPTION "<number>    as 'uoplint run' gives it\n");
}

/* The auxiliary vector follows the environment, so it moves down too. */
static void remove_variable(HChar **variable) {
  UWord *end = VG_(client_auxv);
  while (end[0] != 0) {
    end += 2;
  }
  VG_(memmove)(variable, variable + 1, (Addr)(end + 2) - (Addr)(variable + 1));
  VG_(client_auxv)--;
}

/* Without Valgrind's preloaded library, none of its code runs as the program's. */
static void restore_environment(void) {
  static const HChar library[] = "/vgpreload_core-" VALGRIND_PLATFORM ".so";
  for (HChar **variable = VG_(client_envp); *variable;) {
    HChar *added = starts_with(*variable, "LD_PRELOAD=") ? VG_(strstr)(*variable, library) : NULL;
    const HChar *rest = added ? added + VG_(strlen)(library) : NULL;
    if (starts_with(*variable, "VALGRIND_LIB=") || (rest && !*rest)) {
      remove_variable(variable);
      continue;
    }
    if (rest) {
      VG_(memmove)(VG_(strchr)(*variable, '=') + 1, rest + 1, VG_(strlen)(rest));
    }
    variable++;
  }
}

/* The next program's Valgrind gets the same options. */
static void pass_on_socket(void) {
  static HChar option[sizeof SOCKET_OPTION "2147483647"];
  VG_(sprintf)(option, SOCKET_OPTION "%d", stream.socket);
  for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
    HChar **word = VG_(indexXA)(VG_(args_for_valgrind), i);
    if (starts_with(*word, SOCKET_OPTION)) {
      *word = option;
    }
  }
}

static void start(void) {
  if (inherited_socket < 0) {
    VG_(fmsg)("this tool is for 'uoplint run' to start\n");
    VG_(exit)(1);
  }
  VG_(clo_vex_control).guest_chase = False;
  VG_(clo_vex_control).iropt_unroll_thresh = 0;
  stream_start(VG_(safe_fd)(inherited_socket));
  VG_(log_output_sink).descriptor = stream.socket;
  pass_on_socket();
  restore_environment();
}

static void switch_thread(ThreadId thread) {
  if (thread != running_thread) {
    running_thread = thread;
    stream_mark(WIRE_THREAD, thread);
  }
}

static void resume_thread(ThreadId thread, ULong blocks_so_far) {
  (void)blocks_so_far;
  switch_thread(thread);
}

static void end_thread(ThreadId thread) {
  stream_mark(WIRE_THREAD_END, thread);
  running_thread = VG_INVALID_THREADID;
}

static Bool is_exec(UInt number) {
  return number == __NR_execve || number == __NR_execveat;
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count) {
  (void)arguments, (void)count;
  switch_thread(thread);
  stream_mark(WIRE_SYSTEM_CALL, 0);
  if (is_exec(number)) {
    stream_before_exec(true);
  }
}

static void after_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count,
                              SysRes result) {
  (void)thread, (void)arguments, (void)count, (void)result;
  if (is_exec(number)) {
    stream_after_failed_exec();
  }
  stream_close_child_socket();
}

static Bool take_request(ThreadId thread, UWord *arguments, UWord *result) {
  UWord request = arguments[0] - WIRE_REQUEST_BASE;
  if (request >= WIRE_REQUEST_COUNT) {
    return False;
  }
  switch_thread(thread);
  stream_mark(WIRE_REQUEST, request);
  *result = 0;
  return True;
}

static void before_fork(ThreadId thread) {
  switch_thread(thread);
  stream_before_fork();
}

static void after_fork_in_child(ThreadId thread) {
  (void)thread;
  stream_after_fork_in_child();
}

static void finish(Int exit_status) {
  (void)exit_status;
  stream_end();
}

static void describe_tool(void) {
  VG_(details_name)("uoplint");
  VG_(details_version)(NULL);
  VG_(details_description)("the tracer of 'uoplint run'");
  VG_(details_copyright_author)("Linked with Valgrind, and so under the GNU GPL, version 2.");
  VG_(details_bug_reports_to)("the uoplint project");
  VG_(details_avg_translation_sizeB)(2 * VG_DEFAULT_TRANS_SIZEB);
  VG_(basic_tool_funcs)(start, instrument, finish);
  VG_(needs_command_line_options)(take_option, print_usage, print_usage);
  VG_(needs_client_requests)(take_request);
  VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
  VG_(track_start_client_code)(resume_thread);
  VG_(track_pre_thread_ll_exit)(end_thread);
  VG_(atfork)(before_fork, NULL, after_fork_in_child);
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
