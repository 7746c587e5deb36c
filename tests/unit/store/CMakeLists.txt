waybill_add_suite(store
    SOURCES CatalogueTest.cpp IndexTest.cpp JournalTest.cpp ScannerTest.cpp StoreTest.cpp
    LIBRARIES waybill-test-rig SQLite::SQLite3)
