/* Runs a registered function a number of times: `run name=HEX times=N`. */
#include <string.h>

#include "core.h"

#define NAME_MAX_BYTES 64
#define TIMES_MAX 1000000

static jg_workload *workloads;

void jg_register(jg_workload *workload)
{
    workload->next = workloads;
    workloads = workload;
}

int jg_command_run(const char *body)
{
    static jg_job job;
    char name[NAME_MAX_BYTES + 1];
    uint32_t times;
    if (!jg_line_get_text(body, "name", name, sizeof name) ||
        !jg_line_get_number(body, "times", TIMES_MAX, &times)) {
        return JG_BAD_FIELD;
    }
    const jg_workload *workload = workloads;
    while (workload && strcmp(workload->name, name) != 0) {
        workload = workload->next;
    }
    if (!workload) {
        return JG_UNSUPPORTED;
    }
    job.payload = jg_stored(JG_PAYLOAD);
    job.input = jg_stored(JG_INPUT);
    job.key = jg_key();
    job.output_size = 0;

    int error = 0;
    jg_account_open("run", false);
    for (; times && !error; times--) {
        error = workload->run(&job);
    }
    jg_account_close();
    if (job.output_size > JG_OUTPUT_MAX) {
        return JG_NO_MEMORY;
    }
    jg_line_number("code", error);
    jg_account_report();
    jg_line_hex("output", job.output, job.output_size);
    return 0;
}
