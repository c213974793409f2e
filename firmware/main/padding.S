/* Never runs: it only takes up room among the code. */
#include "sdkconfig.h"

    .section .text.jg_padding, "ax"
    .global jg_padding
jg_padding:
    .space CONFIG_JOULEGATE_PADDING_BYTES

#if CONFIG_IDF_TARGET_LINUX
    .section .note.GNU-stack, ""
#endif
