# `joulegate build` sets JOULEGATE_WORKLOADS and JOULEGATE_INCLUDE_DIRS from joulegate.toml.
# Workloads register through constructors, which nothing refers to: hence WHOLE_ARCHIVE.
idf_component_register(
    SRCS src/account.c src/commands.c src/compat_3.c src/compat_4.c src/connection.c src/http.c
         src/keys.c src/line.c src/primitives.c src/store.c src/tls.c src/workloads.c
         ${JOULEGATE_WORKLOADS}
    INCLUDE_DIRS include
    PRIV_INCLUDE_DIRS ${JOULEGATE_INCLUDE_DIRS}
    REQUIRES mbedtls
    LDFRAGMENTS hot_code.lf
    WHOLE_ARCHIVE)
