# libpq is loaded when a configuration names a PostgresStore, so only its header is needed here.
waybill_add_layer(waybill-postgres
    SOURCES Bodies.cpp Connection.cpp Gathering.cpp Labels.cpp Messages.cpp Migration.cpp Notes.cpp
            PostgresStore.cpp Term.cpp
    PUBLIC waybill-store
    PRIVATE Poco::Foundation Threads::Threads)
target_include_directories(waybill-postgres SYSTEM PRIVATE ${LIBPQ_INCLUDEDIR})
