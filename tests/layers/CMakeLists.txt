waybill_add_suite(layers UNSANITIZED SOURCES LayersTest.cpp)
target_compile_definitions(layers-test PRIVATE SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
