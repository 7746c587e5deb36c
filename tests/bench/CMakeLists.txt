set(plugins ${CMAKE_CURRENT_BINARY_DIR}/plugins)
waybill_add_plugin(waybill-bench-sink SOURCES Content.cpp Sink.cpp DIRECTORY ${plugins})

add_executable(waybill-bench
    BacklogScenario.cpp Broker.cpp Clients.cpp Connection.cpp ConsoleScenario.cpp Content.cpp Descriptor.cpp
    DrainScenarios.cpp FileScenario.cpp KnownQueue.cpp Load.cpp Machine.cpp Main.cpp Options.cpp Protocol.cpp
    PutsComparison.cpp Report.cpp RestScenario.cpp Samples.cpp StompScenario.cpp TlsScenario.cpp
    WaitingScenario.cpp WaybillServer.cpp WaybillSetup.cpp)
target_link_libraries(waybill-bench PRIVATE
    waybill-auth waybill-test-authority waybill-test-proxy waybill-test-site PkgConfig::XXHASH)
target_compile_definitions(waybill-bench PRIVATE SINK_DIRECTORY="${plugins}")
add_dependencies(waybill-bench waybill-bench-sink)
add_subdirectory(comparison)
