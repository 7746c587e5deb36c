waybill_add_layer(waybill-store
    SOURCES
        Archive.cpp Backup.cpp BodyFiles.cpp Catalogue.cpp Changes.cpp Compactor.cpp Database.cpp DiskSpace.cpp
        File.cpp HistoryTable.cpp Janitor.cpp Journal.cpp MessageTable.cpp NoWaiting.cpp Replacement.cpp
        RowFormat.cpp Scanner.cpp
        Segments.cpp SelectorIndex.cpp SqliteStore.cpp
    PUBLIC waybill-queue
    PRIVATE Poco::DataSQLite SQLite::SQLite3 Threads::Threads)
