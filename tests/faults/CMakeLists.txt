waybill_add_layer(waybill-test-proxy SOURCES FaultProxy.cpp PUBLIC waybill-test-support PRIVATE Poco::Foundation)

add_library(clock-shift MODULE ClockShift.cpp)

waybill_add_suite(faults SOURCES HealingTest.cpp Hop.cpp RoutingTest.cpp LIBRARIES waybill-test-proxy waybill-test-site)
target_compile_definitions(faults-test PRIVATE CLOCK_SHIFT_LIBRARY="$<TARGET_FILE:clock-shift>")
add_dependencies(faults-test clock-shift)
