/* Never runs: it only takes up room among the code. */
#include "sdkconfig.h"

    .section .text.jg_padding, "ax"
    .global jg_padding
jg_padding:
#ifdef __XTENSA__
    /* The linker puts code that loads no literal last, where it would move nothing. */
    movi a2, jg_padding
#endif
    .space CONFIG_JOULEGATE_PADDING_BYTES

#if CONFIG_IDF_TARGET_LINUX
    .section .note.GNU-stack, ""
#endif
