waybill_add_suite(docs UNSANITIZED SOURCES Page.cpp PagesTest.cpp Reader.cpp TranscriptTest.cpp
    LIBRARIES waybill-test-site Poco::Foundation)
target_compile_definitions(docs-test PRIVATE
    SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}" BUILD_DIRECTORY="${PROJECT_BINARY_DIR}"
    COMPILER="${CMAKE_CXX_COMPILER}")

# Each C++ block of the page that starts by including the SDK is a whole plugin, and must build.
find_package(Poco REQUIRED COMPONENTS DataSQLite)
set(page ${PROJECT_SOURCE_DIR}/docs/plugins.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} rest)
set(number 0)
while(rest MATCHES "```cpp\n(#include \"plugins/sdk/Plugin.h\"[^`]*)```(.*)")
    set(source "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    math(EXPR number "${number} + 1")
    file(CONFIGURE OUTPUT Example${number}.cpp CONTENT "@source@" @ONLY)
    waybill_add_plugin(docs-example-${number} SOURCES ${CMAKE_CURRENT_BINARY_DIR}/Example${number}.cpp
        LIBRARIES Poco::DataSQLite DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/examples)
    target_compile_options(docs-example-${number} PRIVATE -O0)
    add_dependencies(docs-test docs-example-${number})
endwhile()
target_compile_definitions(docs-test PRIVATE EXAMPLE_PLUGINS="${CMAKE_CURRENT_BINARY_DIR}/examples")
