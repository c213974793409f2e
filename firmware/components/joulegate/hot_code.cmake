# Writes hot_code.lf, which keeps mbedTLS's inner loops and tables in the same lines of the flash
# cache from build to build.
#
# Addresses a way apart compete for a line, and on each chip the size of a way divides 16 KiB. ldgen
# places entries that have flags after all else, in order of name. The first starts on a 16 KiB
# boundary and the others follow it, so only a change to these files can move them within the cache.
# They stay in flash, as in a product: in IRAM they would run faster than users' code does.
function(write_hot_code path)
    # Both lists are in order of name. A pair that a chip or release lacks matches nothing.
    set(objects
        aes bignum bignum_alt bignum_core chacha20 constant_time ecp ecp_curves esp_aes
        esp_aes_dma_core esp_aes_gcm esp_bignum esp_sha256 esp_sha512 gcm platform platform_util
        poly1305 psa_crypto_driver_esp_sha256 psa_crypto_driver_esp_sha512 sha sha256 sha512)
    if(IDF_VERSION_MAJOR LESS 6)
        set(archives mbedcrypto)
    else()
        set(archives mbed-builtin platform tfpsacrypto utilities)
    endif()

    set(text "")
    set(align 16384)
    foreach(archive ${archives})
        string(MAKE_C_IDENTIFIER ${archive} name)
        string(APPEND text "[mapping:joulegate_${name}]\narchive: lib${archive}.a\nentries:\n")
        foreach(object ${objects})
            string(APPEND text "    ${object} (default);\n        "
                "text -> flash_text ALIGN(${align}), rodata -> flash_rodata ALIGN(${align})\n")
            set(align 4)
        endforeach()
        string(APPEND text "\n")
    endforeach()
    file(WRITE ${path} "${text}")
endfunction()
