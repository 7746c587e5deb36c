waybill_add_suite(definition-edit SOURCES DefinitionEditTest.cpp LIBRARIES waybill-message-edit)
add_dependencies(definition-edit-test waybill-plugins)
target_compile_definitions(definition-edit-test PRIVATE PLUGIN_DIRECTORY="${PROJECT_BINARY_DIR}/plugins")

waybill_add_suite(mqsc-syntax SOURCES SyntaxTest.cpp LIBRARIES waybill-mqsc)

waybill_add_suite(mqsc SOURCES AdminRestTest.cpp CommandTest.cpp MqscSite.cpp NetworkTest.cpp
    LIBRARIES Poco::Net waybill-auth waybill-test-authority waybill-test-site)
target_compile_definitions(mqsc-test PRIVATE CHAIN_EXAMPLE="${PROJECT_SOURCE_DIR}/docs/examples/chain")
