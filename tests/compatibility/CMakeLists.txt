waybill_add_suite(compatibility SOURCES ApplicGateTest.cpp LobsterTest.cpp
    LIBRARIES waybill-test-authority waybill-test-traffic Poco::Net)
