set(fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures)

waybill_add_suite(hosting
    SOURCES CrashTest.cpp HangTest.cpp HarnessTest.cpp PluginSite.cpp PublishingTest.cpp
    LIBRARIES waybill-harness waybill-test-site)
target_compile_definitions(hosting-test PRIVATE FIXTURE_DIRECTORY="${fixtures}")

foreach(fixture Relay Trouble)
    waybill_add_plugin(fixture-${fixture} SOURCES fixtures/${fixture}.cpp DIRECTORY ${fixtures})
    target_compile_options(fixture-${fixture} PRIVATE -O0)
    add_dependencies(hosting-test fixture-${fixture})
endforeach()

waybill_add_suite(package UNSANITIZED SOURCES PackageTest.cpp LIBRARIES waybill-test-site)
target_compile_definitions(package-test PRIVATE
    BUILD_DIRECTORY="${PROJECT_BINARY_DIR}" SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}"
    CMAKE_COMMAND="${CMAKE_COMMAND}" COMPILER="${CMAKE_CXX_COMPILER}" COMPILER_FLAGS="${CMAKE_CXX_FLAGS}")

# The template is built here too, so that it meets the same warnings and linters as all other code.
set(template ${PROJECT_SOURCE_DIR}/plugins/template)
waybill_add_plugin(template-orders SOURCES ${template}/Orders.cpp DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/template)
add_executable(template-test ${template}/OrdersTest.cpp)
target_link_libraries(template-test PRIVATE Waybill::harness)
target_compile_definitions(template-test PRIVATE PLUGIN_LIBRARY="$<TARGET_FILE:template-orders>")
add_dependencies(template-test template-orders)
set_target_properties(template-orders template-test PROPERTIES COMPILE_FLAGS -O0)
add_dependencies(suites template-test)
add_test(NAME template COMMAND template-test)
