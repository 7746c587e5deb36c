set(plugins ${CMAKE_CURRENT_BINARY_DIR}/plugins)
waybill_add_plugin(waybill-bench-sink SOURCES Content.cpp Sink.cpp DIRECTORY ${plugins})

waybill_add_layer(waybill-bench-load
    SOURCES Broker.cpp Clients.cpp Connection.cpp Content.cpp Descriptor.cpp Load.cpp Machine.cpp Protocol.cpp
        Report.cpp Samples.cpp WaybillServer.cpp WaybillSetup.cpp
    PUBLIC waybill-auth waybill-test-authority waybill-test-site)
target_compile_definitions(waybill-bench-load PRIVATE SINK_DIRECTORY="${plugins}")
add_dependencies(waybill-bench-load waybill-bench-sink)
waybill_add_suite(generator SOURCES GeneratorTest.cpp LIBRARIES waybill-bench-load)

add_executable(waybill-bench
    BacklogScenario.cpp ConsoleScenario.cpp DrainScenarios.cpp FileScenario.cpp KnownQueue.cpp Main.cpp Options.cpp
    PostgresScenario.cpp PutsComparison.cpp RestScenario.cpp StompScenario.cpp TlsScenario.cpp WaitingScenario.cpp)
target_link_libraries(waybill-bench
    PRIVATE waybill-bench-load waybill-link waybill-test-cluster waybill-test-proxy PkgConfig::XXHASH)
add_subdirectory(comparison)
add_subdirectory(breadth)
