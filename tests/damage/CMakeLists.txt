waybill_add_suite(damage
    SOURCES RepairTest.cpp ServerDamageTest.cpp
    LIBRARIES waybill-test-network waybill-test-traffic)
