waybill_add_suite(setup SOURCES SetupTest.cpp LIBRARIES waybill-test-site)
