/* What one piece of work cost: a connection, a run of a workload, or a part of waking up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Starts the account afresh. Looking at the stack takes time, so the steps get peaks of their own
 * only with `memory_by_step`.
 */
void jg_account_open(const char *first_step, bool memory_by_step);
/* Books all from here on to the step of this name, unless there has been one. */
void jg_account_step(const char *name);
/* Leaves the time since `start`, a reading of jg_port_cycles(), out of the cycles. */
void jg_account_waited(uint64_t start);
/* Stops counting cycles. */
void jg_account_close(void);
/* Adds a closed account to the line that is being built. */
void jg_account_report(void);
