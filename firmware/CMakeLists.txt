cmake_minimum_required(VERSION 3.16)
include($ENV{IDF_PATH}/tools/cmake/project.cmake)
set(COMPONENTS main) # and what it requires. MINIMAL_BUILD says the same, but only from v5.5

if(NOT DEFINED SDKCONFIG_DEFAULTS AND NOT IDF_TARGET STREQUAL "linux")
    set(SDKCONFIG_DEFAULTS sdkconfig.defaults sdkconfig.board)
endif()

# Left alone, the version is `git describe`, and every commit would give another image.
set(PROJECT_VER 1)
project(joulegate)
