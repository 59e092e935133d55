/* The state behind every public call. Only this folder and cli/ see it. */
#ifndef UOPLINT_DRIVER_SESSION_H
#define UOPLINT_DRIVER_SESSION_H

#include "driver/native.h"
#include "driver/options.h"
#include "driver/unit_callees.h"
#include "gate/budget/budget.h"
#include "input/input.h"

struct costing_memo;
struct feedback;
struct ranking;
struct runs;
struct waiting_function;

/* Sees each finding before it is copied, and may drop some of it. */
struct finding_trimmer {
  void (*trim)(void *context, struct finding *finding);
  void *context;
};

/* The translation unit that a compiler is handing over. */
struct session_unit {
  struct uoplint_unit facts;
  bool is_open;
  bool is_from_record;
  bool is_supported; /* its target is one that can be analysed */
  enum isa_arch arch;
  size_t unanalyzed_count; /* loops that were passed over, since nothing would show them */
  struct budget_set budgets;
  struct native_flags native;
  struct unit_callees callees;
  struct waiting_function *waiting; /* for their callees, in the input's order */
  size_t waiting_count;
  struct finding_trimmer trimmer; /* may be zero */
  struct ranking *ranking;        /* NULL unless only the few loops with most to gain are shown */
  struct record_numbering *numbering; /* of the code that is kept */
  /* Only with the `record` option. */
  struct record_function *searched;
  uint32_t searched_count;
  struct record_code *recorded;
  uint32_t recorded_count;
  struct record_alias *aliases;
  uint32_t alias_count;
};

struct uoplint_session {
  struct context context;
  struct model_cache models;
  struct options options;
  struct record_findings findings; /* in the input's order */
  struct table names;              /* one copy of each file and function name */
  struct arena api_arena;          /* holds the C API's memo, and is emptied when that is full */
  struct runs *api_memo;
  uint32_t numbered_count; /* loops */
  struct session_unit unit;
  struct arena unit_arena; /* for what no finding points to; emptied after each unit */
  struct costing_memo *costed;
  struct arena memo_arena; /* holds the next two, and is emptied between units when they are full */
  struct decoded_pieces decoded[ISA_ARCH_COUNT];
  struct runs *memo;
  struct uoplint_session **helpers; /* closed with it */
  size_t helper_count;
  struct feedback *feedback; /* NULL without the `profile` option */
};

/* A session for another thread, which lasts as long as this one. */
struct uoplint_session *session_open_like(struct uoplint_session *original);
/* The options and a model file are shared, so from here on they may only be read. */
void session_copy_settings(struct uoplint_session *session, const struct uoplint_session *original);

/* Only between units. */
void session_forget_memos(struct uoplint_session *session);

/* Starts the callees of the unit, whose architecture must be set. */
void session_start_callees(struct uoplint_session *session, const struct record_names *names);

/* The CPU for code that does not show its architecture. */
const char *session_first_cpu(const struct uoplint_session *session);

/* With the session's options, and none of the callbacks. */
struct input_reader session_reader(struct uoplint_session *session);

/* Adds a finding for each chosen loop of the listing and each chosen CPU. It copies what it keeps,
 * and leaves the scratch arena as it found it. */
enum uoplint_status session_analyze_listing(struct uoplint_session *session, enum isa_arch arch,
                                            const struct flow_listing *listing);

/* Gives the findings their ids, and returns those that the options choose. */
struct finding_list session_chosen_findings(struct uoplint_session *session);

#endif
