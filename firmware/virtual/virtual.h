/*
 * The WebAssembly port. src/joulegate/rigs/virtual/ builds and runs it, and passes in the model's
 * costs as JG_COST_* definitions, in ticks.
 *
 * The instrumenter leaves functions named jg_probe_* and jg_model_* uncounted. They stand for
 * hardware, or for code that is not ours, and charge what that would cost.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define JG_EXPORT(name) __attribute__((export_name(#name)))
#define JG_IMPORT(name) __attribute__((import_module("host"), import_name(#name)))

/* Inlined into a counted caller, it would be counted too. */
#define JG_UNCOUNTED __attribute__((noinline))

/* The cost of all that has run. Counted code adds to it before every call. */
extern volatile uint64_t jg_ticks;
