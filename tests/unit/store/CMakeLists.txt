waybill_add_suite(store
    SOURCES CatalogueTest.cpp JournalTest.cpp StoreTest.cpp
    LIBRARIES waybill-test-rig SQLite::SQLite3)
