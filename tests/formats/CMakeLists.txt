waybill_add_suite(formats SOURCES FormatsTest.cpp LIBRARIES waybill-test-network)
target_compile_definitions(formats-test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
