#include "account.h"

#include <string.h>

#include "line.h"

#define STEPS_MAX 20

typedef struct {
    size_t heap_bytes, stack_bytes;
} peaks;

typedef struct {
    const char *name;
    uint64_t began; /* cycles after the account opened, waiting included */
    uint64_t cycles;
    peaks peak;
} step;

static struct {
    bool memory_by_step;
    uint64_t opened, waited, cycles;
    size_t heap_before_bytes, heap_now_bytes;
    peaks peak;
    step steps[STEPS_MAX];
    size_t step_count;
} account;

/* The peaks since the last call, which also go into those of the whole. */
static peaks take_peaks(void)
{
    jg_heap heap = jg_port_heap();
    peaks peak = {heap.peak_bytes, jg_port_stack()};
    account.heap_now_bytes = heap.used_bytes;
    if (peak.heap_bytes > account.peak.heap_bytes) {
        account.peak.heap_bytes = peak.heap_bytes;
    }
    if (peak.stack_bytes > account.peak.stack_bytes) {
        account.peak.stack_bytes = peak.stack_bytes;
    }
    return peak;
}

/* Books all since the last call to the current step, and returns the time. */
static uint64_t settle(void)
{
    uint64_t now = jg_port_cycles();
    uint64_t cycles = now - account.opened - account.waited;
    step *current = &account.steps[account.step_count - 1];
    current->cycles = cycles - account.cycles;
    account.cycles = cycles;
    if (account.memory_by_step) {
        current->peak = take_peaks();
        jg_account_waited(now);
    }
    return now - account.opened;
}

void jg_account_open(const char *first_step, bool memory_by_step)
{
    memset(&account, 0, sizeof account);
    account.memory_by_step = memory_by_step;
    account.steps[account.step_count++].name = first_step;
    account.heap_before_bytes = jg_port_heap().used_bytes;
    jg_port_stack();
    account.opened = jg_port_cycles();
}

void jg_account_step(const char *name)
{
    for (size_t i = 0; i < account.step_count; i++) {
        if (account.steps[i].name == name) {
            return;
        }
    }
    if (account.step_count < STEPS_MAX) {
        uint64_t began = settle();
        account.steps[account.step_count++] = (step){.name = name, .began = began};
    }
}

void jg_account_waited(uint64_t start)
{
    account.waited += jg_port_cycles() - start;
}

void jg_account_close(void)
{
    settle();
}

void jg_account_report(void)
{
    take_peaks();
    jg_line_number("cycles", (int64_t)account.cycles);
    jg_line_number("peak", (int64_t)account.peak.heap_bytes);
    jg_line_number("lost", (int64_t)account.heap_now_bytes - (int64_t)account.heap_before_bytes);
    jg_line_number("held", (int64_t)account.heap_now_bytes);
    jg_line_number("stack", (int64_t)account.peak.stack_bytes);
    for (const step *each = account.steps; each < account.steps + account.step_count; each++) {
        jg_line_text("step", each->name);
        jg_line_append(':', each->began);
        jg_line_append(':', each->cycles);
        if (account.memory_by_step) {
            jg_line_append(':', each->peak.heap_bytes);
            jg_line_append(':', each->peak.stack_bytes);
        }
    }
}
