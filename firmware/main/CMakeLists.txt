idf_build_get_property(target IDF_TARGET)

if(target STREQUAL "linux")
    set(platform_sources linux/platform.c)
else()
    set(platform_sources chip/clock.c chip/serial.c chip/wifi.c)
    set(platform_components esp_driver_uart esp_event esp_netif esp_pm esp_timer esp_wifi lwip vfs)
endif()

idf_component_register(
    SRCS heap.c main.c sockets.c stack.c ${platform_sources}
    PRIV_INCLUDE_DIRS .
    PRIV_REQUIRES esp_app_format joulegate ${platform_components}
    WHOLE_ARCHIVE)

# See heap.c.
foreach(function malloc calloc realloc free esp_mbedtls_mem_calloc esp_mbedtls_mem_free)
    target_link_libraries(${COMPONENT_LIB} INTERFACE "-Wl,--wrap=${function}")
endforeach()

if(CONFIG_JOULEGATE_PADDING_BYTES)
    target_sources(${COMPONENT_LIB} PRIVATE padding.S)
    target_link_libraries(${COMPONENT_LIB} INTERFACE "-u jg_padding")
endif()
