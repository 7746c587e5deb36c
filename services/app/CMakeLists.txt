add_executable(waybill
    Backups.cpp Cert.cpp Commands.cpp ControlClient.cpp Document.cpp Get.cpp Help.cpp Loading.cpp Main.cpp Migrate.cpp
    Mqsc.cpp NewFile.cpp Operate.cpp Output.cpp Passwd.cpp Put.cpp Query.cpp Run.cpp Templates.cpp Verify.cpp)
target_link_libraries(waybill
    PRIVATE waybill-admin waybill-central waybill-log waybill-mqrest-admin waybill-stomp waybill-postgres
            OpenSSL::Crypto Poco::Util Poco::JSON Poco::Net PkgConfig::SYSTEMD)
target_compile_definitions(waybill PRIVATE WAYBILL_VERSION="${PROJECT_VERSION}")
target_compile_options(waybill PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(waybill PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    INSTALL_RPATH "$ORIGIN/../lib")
waybill_embed_files(PluginTemplate.inc ${PROJECT_SOURCE_DIR}/plugins/template
    CMakeLists.txt Orders.cpp OrdersTest.cpp factory.xml routing.csv)
waybill_embed_files(ShippedConfiguration.inc ${PROJECT_SOURCE_DIR}/etc factory.xml message.xml routing.csv users.xml)
waybill_embed_files(HelpFrames.inc ${PROJECT_SOURCE_DIR}/packaging completion.bash.in waybill.1.in)
target_include_directories(waybill PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(waybill waybill-plugins waybill-harness)
waybill_precompile(waybill)
install(TARGETS waybill RUNTIME DESTINATION bin)

# One thread frees what another allocated for every message, which makes glibc's allocator take locks.
if(WAYBILL_JEMALLOC)
    target_sources(waybill PRIVATE Allocator.cpp)
    target_link_libraries(waybill PRIVATE PkgConfig::JEMALLOC)
    target_link_options(waybill PRIVATE LINKER:--no-as-needed)
endif()
