# Runs at install time, when the prefix is known and `program` is built. `scratch` is a folder that it may use.
string(RANDOM name)
set(stage "${scratch}/${name}")
file(MAKE_DIRECTORY "${stage}")
set(prefix "${CMAKE_INSTALL_PREFIX}")
cmake_path(ABSOLUTE_PATH prefix NORMALIZE)
string(REGEX REPLACE "/$" "" prefix "${prefix}")

execute_process(COMMAND "${program}" help --man COMMAND gzip -9n
    OUTPUT_FILE "${stage}/waybill.1.gz" COMMAND_ERROR_IS_FATAL ANY)
file(INSTALL "${stage}/waybill.1.gz" DESTINATION "${prefix}/share/man/man1")

execute_process(COMMAND "${program}" help --bash OUTPUT_FILE "${stage}/waybill" COMMAND_ERROR_IS_FATAL ANY)
file(INSTALL "${stage}/waybill" DESTINATION "${prefix}/share/bash-completion/completions")

configure_file("${CMAKE_CURRENT_LIST_DIR}/waybill.service.in" "${stage}/waybill.service" @ONLY)
file(INSTALL "${stage}/waybill.service" DESTINATION "${prefix}/lib/systemd/system")

# Only the system's own prefixes reach into /etc, and they replace nothing there.
if(prefix MATCHES "^/usr(/local)?$")
    if(NOT EXISTS "$ENV{DESTDIR}/etc/waybill")
        execute_process(COMMAND "${program}" init "${stage}/etc" -D data=/var/lib/waybill
            OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
        file(INSTALL "${stage}/etc/" DESTINATION /etc/waybill)
    endif()
    if(NOT EXISTS "$ENV{DESTDIR}/etc/default/waybill")
        file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/environment" DESTINATION /etc/default RENAME waybill
            PERMISSIONS OWNER_READ OWNER_WRITE)
    endif()
endif()

file(REMOVE_RECURSE "${stage}")
