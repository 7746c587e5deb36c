find_package(EXPAT REQUIRED)

# Shared, so that the program and its plugins have one copy of these types.
add_library(waybill-container SHARED
    ConfigError.cpp
    ConfigLoader.cpp
    Conversion.cpp
    DataDirectory.cpp
    Describe.cpp
    Dialect.cpp
    Evaluator.cpp
    EvaluatorValues.cpp
    Findings.cpp
    Folders.cpp
    HostAccess.cpp
    Invoker.cpp
    Object.cpp
    Overloads.cpp
    Parts.cpp
    Plan.cpp
    PluginLoader.cpp
    Properties.cpp
    Schema.cpp
    Secrets.cpp
    Server.cpp
    ServiceFactory.cpp
    SourceFiles.cpp
    Text.cpp
    Type.cpp
    TypeRegistry.cpp
    Variables.cpp
    Xml.cpp
    edit/ConfigEdit.cpp
    edit/EditableElement.cpp
    edit/Encoding.cpp
    edit/FileReplacement.cpp
    edit/Patch.cpp)
target_include_directories(waybill-container PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(waybill-container PUBLIC Poco::Foundation PRIVATE EXPAT::EXPAT ${CMAKE_DL_LIBS})
# Configuration is read once, so compile time matters more here than run time.
target_compile_options(waybill-container PRIVATE $<$<CONFIG:Release>:-O1>)
waybill_precompile(waybill-container)
install(TARGETS waybill-container LIBRARY DESTINATION lib)
