cmake_minimum_required(VERSION 3.16)
include($ENV{IDF_PATH}/tools/cmake/project.cmake)
idf_build_set_property(MINIMAL_BUILD ON)

if(NOT DEFINED SDKCONFIG_DEFAULTS AND NOT IDF_TARGET STREQUAL "linux")
    set(SDKCONFIG_DEFAULTS sdkconfig.defaults sdkconfig.board)
endif()

# Left alone, the version is `git describe`, and every commit would give another image.
set(PROJECT_VER 1)
project(joulegate)
