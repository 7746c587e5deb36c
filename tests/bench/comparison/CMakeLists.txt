add_executable(waybill-bench-bare BareServer.cpp ../Descriptor.cpp ../Protocol.cpp)
target_include_directories(waybill-bench-bare PRIVATE ${PROJECT_SOURCE_DIR})

target_sources(waybill-bench PRIVATE
    Chart.cpp Comparison.cpp Limits.cpp Ours.cpp Peers.cpp RabbitMq.cpp Rows.cpp)
target_link_libraries(waybill-bench PRIVATE SQLite::SQLite3)
set_source_files_properties(Limits.cpp TARGET_DIRECTORY waybill-bench
    PROPERTIES COMPILE_DEFINITIONS BARE_PROGRAM="${CMAKE_CURRENT_BINARY_DIR}/waybill-bench-bare")
add_dependencies(waybill-bench waybill-bench-bare)
