/*
 * How deep the task's stack has been. FreeRTOS fills a new stack with a pattern, and can say how
 * much of that is left, but only since boot. So the part that was used is filled again here.
 */
#include "esp_idf_version.h"
#include "freertos/FreeRTOS.h"
#include "freertos/idf_additions.h"
#include "port.h"

#if ESP_IDF_VERSION_MAJOR < 6
#define xTaskGetStackStart pxTaskGetStackStart
#endif

#define FILL 0xa5a5a5a5u /* tskSTACK_FILL_BYTE, which no header exports */

/*
 * Just below the frame's address is still in use: Xtensa saves the caller's registers there, and on
 * RISC-V it is this function's own frame.
 */
#define SPARED_BYTES 160

size_t jg_port_stack(void)
{
    volatile uint32_t *bottom = (uint32_t *)xTaskGetStackStart(NULL), *word = bottom;
    while (*word == FILL) {
        word++;
    }
    /* FreeRTOS takes a stack's size in units of StackType_t: bytes, but for the linux target. */
    size_t used_bytes =
        JG_STACK_BYTES * sizeof(StackType_t) - (size_t)(word - bottom) * sizeof *word;
    for (uintptr_t end = (uintptr_t)__builtin_frame_address(0) - SPARED_BYTES;
         (uintptr_t)word < end;) {
        *word++ = FILL;
    }
    return used_bytes;
}
