file(GLOB postgresFolders /usr/lib/postgresql/*/bin /usr/pgsql-*/bin)
find_path(POSTGRES_PROGRAMS initdb HINTS ${postgresFolders} PATH_SUFFIXES bin DOC "The folder of PostgreSQL's initdb")

waybill_add_layer(waybill-test-cluster SOURCES Cluster.cpp PUBLIC waybill-test-site)
target_compile_definitions(waybill-test-cluster PRIVATE POSTGRES_PROGRAMS="${POSTGRES_PROGRAMS}")
target_compile_options(waybill-test-cluster PRIVATE -O0)

# The engine's suites and the store's contract once more, on the other store.
waybill_add_suite(postgres-queue
    SOURCES $<TARGET_OBJECTS:queue-test> FormatTest.cpp StoreUnderTest.cpp TermTest.cpp
    LIBRARIES waybill-postgres waybill-test-cluster waybill-test-rig)
set_source_files_properties(FormatTest.cpp PROPERTIES COMPILE_DEFINITIONS FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/formats")
waybill_add_suite(postgres-hub
    SOURCES DamageTest.cpp FailOverTest.cpp Hub.cpp MigrateTest.cpp StandbyTest.cpp
    LIBRARIES waybill-test-cluster waybill-test-traffic)

if(NOT POSTGRES_PROGRAMS)
    message(NOTICE "The suites 'postgres-queue' and 'postgres-hub' will not run: there is no PostgreSQL server. "
                   "'cmake/install-packages postgres' installs one.")
    set_tests_properties(postgres-queue postgres-hub PROPERTIES DISABLED ON)
endif()
