waybill_add_plugin(fixture-beacon SOURCES fixtures/Beacon.cpp DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/beacon)
target_compile_options(fixture-beacon PRIVATE -O0)
# A copy of it is loaded where the SDK cannot be found. With a sanitizer, GCC would link that although it is unused.
target_link_options(fixture-beacon PRIVATE LINKER:--as-needed)
waybill_add_suite(container
    SOURCES ConfigEditTest.cpp DescribeTest.cpp DialectTest.cpp EditableElementTest.cpp EvaluatorTest.cpp
            LoaderTest.cpp Samples.cpp ServerTest.cpp TextTest.cpp WrongConfigurationTest.cpp XmlTest.cpp
    LIBRARIES waybill-container)
add_dependencies(container-test fixture-beacon)
target_compile_definitions(container-test PRIVATE BEACON_LIBRARY="$<TARGET_FILE:fixture-beacon>")
