waybill_add_layer(waybill-store
    SOURCES
        Archive.cpp Backfill.cpp Backup.cpp BodyFiles.cpp Database.cpp DirectLog.cpp DiskSpace.cpp DrainedHeads.cpp
        File.cpp HistoryTable.cpp MessageTable.cpp NoWaiting.cpp RowFormat.cpp Scanner.cpp SelectorIndex.cpp
        SqliteStore.cpp
    PUBLIC waybill-queue
    PRIVATE Poco::DataSQLite SQLite::SQLite3 Threads::Threads)
