waybill_add_layer(waybill-test-soak SOURCES Soak.cpp Stream.cpp
    PUBLIC waybill-test-cluster waybill-test-disk waybill-test-proxy waybill-test-traffic)
target_compile_options(waybill-test-soak PRIVATE -O0)

add_executable(waybill-soak Main.cpp)
target_link_libraries(waybill-soak PRIVATE waybill-test-soak)

waybill_add_suite(soak SOURCES SoakTest.cpp LIBRARIES waybill-test-soak)
