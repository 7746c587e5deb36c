waybill_add_suite(damage SOURCES RepairTest.cpp ServerDamageTest.cpp LIBRARIES waybill-test-rig waybill-test-traffic)
