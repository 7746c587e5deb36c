set(pluginDirectory ${CMAKE_CURRENT_BINARY_DIR}/plugins)
waybill_add_plugin(scripted-plugin SOURCES Scripted.cpp DIRECTORY ${pluginDirectory})

waybill_add_layer(waybill-test-traffic SOURCES Traffic.cpp PUBLIC waybill-test-site PkgConfig::CPPUNIT)
target_compile_definitions(waybill-test-traffic
    PRIVATE SCRIPTED_PLUGIN_DIRECTORY="${pluginDirectory}"
    PUBLIC SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
add_dependencies(waybill-test-traffic scripted-plugin)

waybill_add_suite(system
    SOURCES AccessTest.cpp AgmqTest.cpp ConsumerTest.cpp KeywordTest.cpp ProgramTest.cpp ReloadTest.cpp
            RouteTest.cpp TlsTest.cpp SecureRowTest.cpp
    LIBRARIES waybill-auth waybill-test-authority waybill-test-traffic Poco::Foundation)

# A really full disk is a small tmpfs in a mount namespace, which some containers do not allow.
waybill_add_suite(disk SOURCES DiskTest.cpp LIBRARIES waybill-store waybill-test-traffic)
execute_process(COMMAND unshare --map-root-user --mount mount -t tmpfs disk ${CMAKE_CURRENT_BINARY_DIR}
    RESULT_VARIABLE mountFailed OUTPUT_QUIET ERROR_QUIET)
if(mountFailed)
    message(NOTICE "The suite 'disk' will not run: this system allows no private mounts.")
    set_tests_properties(disk PROPERTIES DISABLED ON)
endif()

waybill_add_suite(remote-queues SOURCES RemoteQueueTest.cpp LIBRARIES waybill-test-traffic waybill-net)
