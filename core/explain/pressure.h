/* The cycles per pass that execution resources force, however well they are shared out. */
#ifndef UOPLINT_EXPLAIN_PRESSURE_H
#define UOPLINT_EXPLAIN_PRESSURE_H

#include "base/arena.h"
#include "sim/program.h"

/* Some resources, and the work that can go nowhere else. */
struct port_set {
  uint64_t ports;    /* plain resources, or the bit of a group that is reserved as a whole */
  double cycles;     /* per pass */
  const char *label; /* of the group of just these ports that the program uses most; or NULL */
};

struct port_set_list {
  struct port_set *items; /* the busiest first, and the smaller of equally busy ones */
  uint32_t count;
};

/* The sets that hold at least `least_cycles` of work per pass, and the busiest in any case. */
struct port_set_list pressure_find(struct arena *arena, const struct sim_machine *machine,
                                   const struct sim_program *program, double least_cycles);

/* Where a use can go, in the terms of `port_set.ports`. */
uint64_t pressure_ports_of(const struct sim_machine *machine, const struct sim_use *use);

/* The operation's work that can go nowhere but these ports. */
uint32_t pressure_cycles_on(const struct sim_machine *machine, const struct sim_op *op,
                            uint64_t ports);

/* The set's own label, or that of the resource that is exactly the set, else a list of labels. */
const char *pressure_label(struct arena *arena, const struct sim_machine *machine,
                           const struct port_set *set);

#endif
