# It is loaded ahead of a sanitizer's library, and so cannot use one.
add_library(disk-layer MODULE DiskLayer.cpp)
target_include_directories(disk-layer PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(disk-layer PRIVATE -fno-sanitize=all)
target_link_options(disk-layer PRIVATE -fno-sanitize=all)
target_link_libraries(disk-layer PRIVATE ${CMAKE_DL_LIBS})

waybill_add_layer(waybill-test-disk SOURCES Content.cpp Disk.cpp Ledger.cpp Trace.cpp PUBLIC waybill-test-support)
target_compile_definitions(waybill-test-disk PRIVATE DISK_LAYER_LIBRARY="$<TARGET_FILE:disk-layer>")
add_dependencies(waybill-test-disk disk-layer)

waybill_add_suite(power
    SOURCES Audit.cpp IoErrorTest.cpp LayerTest.cpp Load.cpp Pair.cpp PowerCutTest.cpp ShutdownTest.cpp Trial.cpp
            ../rest/RestSite.cpp ../stomp/StompSite.cpp
    LIBRARIES waybill-auth waybill-store waybill-test-disk waybill-test-proxy waybill-test-traffic)

add_subdirectory(soak)
