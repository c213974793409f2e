/*
 * The WebAssembly port. Joulegate builds and runs it, and passes in the model's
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
#define JG_INLINE static inline __attribute__((always_inline))

/* The cost of all that has run. Counted code adds to it before every call. */
extern volatile uint64_t jg_ticks;

#define JG_PATH_BITS 15
#define JG_PATHS_MAX (1u << JG_PATH_BITS)

extern size_t jg_heap_limit;

/* The call path that is running, as an index into probe.c's table. */
extern uint32_t jg_path;

/* So many bytes of stack or heap were wanted on a call path. */
typedef struct {
    enum { JG_NOTHING, JG_STACK, JG_HEAP } memory;
    uint32_t path;
    int32_t bytes;
} jg_event;

/* The host reads it after a trap. */
extern jg_event jg_fault;

JG_INLINE void jg_panic(jg_event fault)
{
    *(volatile jg_event *)&jg_fault = fault;
    __builtin_trap();
}
