# The package behind find_package(Waybill). It lies in lib/cmake/Waybill, in the build tree and when installed.
include(CMakePackageConfigHelpers)

set(package lib/cmake/Waybill)
set(installed ${PROJECT_BINARY_DIR}/CMakeFiles/installed)

# The two differ only in where the program and the headers are.
function(waybill_write_package_config folder program headers)
    configure_file(cmake/WaybillConfig.cmake.in ${folder}/WaybillConfig.cmake @ONLY)
endfunction()
waybill_write_package_config(${package} waybill "${PROJECT_SOURCE_DIR}")
waybill_write_package_config(${installed} bin/waybill [[${_waybill_prefix}/include/waybill]])

configure_file(plugins/sdk/AddPlugin.cmake ${package}/AddPlugin.cmake COPYONLY)
write_basic_package_version_file(${package}/WaybillConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(FILES
    ${installed}/WaybillConfig.cmake
    ${PROJECT_BINARY_DIR}/${package}/WaybillConfigVersion.cmake
    plugins/sdk/AddPlugin.cmake
    DESTINATION ${package})
install(DIRECTORY container DESTINATION include/waybill FILES_MATCHING PATTERN *.h PATTERN edit EXCLUDE)
install(DIRECTORY plugins/sdk DESTINATION include/waybill/plugins FILES_MATCHING PATTERN *.h)
