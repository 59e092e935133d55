/* Finds the few windows that look far dearer than the rest, as those of a program's start do. A
 * small sample would be swayed by how many of them it happened to meet, so they are all timed. */
#ifndef UOPLINT_RUN_OUTLIERS_H
#define UOPLINT_RUN_OUTLIERS_H

#include "run/window.h"

/* Both are in the sample's order. */
struct window_groups {
  struct window_list usual;
  struct window_list outliers;
};

struct window_groups outliers_set_aside(struct arena *arena, const struct window_source *source);

#endif
