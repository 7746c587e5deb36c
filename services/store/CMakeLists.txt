waybill_add_layer(waybill-store
    SOURCES
        Archive.cpp Background.cpp Backup.cpp BodyBlocks.cpp BodyFiles.cpp Catalogue.cpp Changes.cpp
        Compactor.cpp Database.cpp DiskSpace.cpp File.cpp HistoryTable.cpp Housekeeper.cpp Janitor.cpp
        Journal.cpp MessageTable.cpp NoWaiting.cpp PageChecksums.cpp Replacement.cpp RowFormat.cpp
        Segments.cpp SqliteStore.cpp Walks.cpp
        index/Run.cpp index/RunBuilder.cpp index/RunMerger.cpp index/Scanner.cpp index/SelectorIndex.cpp
        index/Sieve.cpp index/Terms.cpp
        repair/CatalogueRemains.cpp repair/Findings.cpp repair/JournalRemains.cpp repair/LooseRows.cpp
        repair/Rebuilder.cpp repair/Repair.cpp repair/Survey.cpp
    PUBLIC waybill-queue
    PRIVATE Poco::Foundation SQLite::SQLite3 Threads::Threads)
