/* Times a sample's windows on several threads, and hands them over in order. */
#ifndef UOPLINT_RUN_CREW_H
#define UOPLINT_RUN_CREW_H

#include "run/window.h"

/* The measured part of a window. */
struct timed_window {
  const struct window_visit *visits;
  uint32_t visit_count;
  const struct profile_cycles *cycles; /* by step */
};

/* Returns whether it wants the next. It runs on the caller's thread, and must not allocate. */
typedef bool window_taker(void *context, const struct timed_window *window);

/* `request` names the source's CPU, of which each thread opens its own. Returns false if memory ran
 * out. */
bool crew_time_windows(const struct window_source *source, struct model_request request,
                       struct window_list windows, window_taker *take, void *context);

#endif
