waybill_add_suite(store SOURCES JournalTest.cpp StoreTest.cpp LIBRARIES waybill-test-rig)
