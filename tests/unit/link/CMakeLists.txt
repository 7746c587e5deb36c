waybill_add_layer(waybill-test-network SOURCES Network.cpp PUBLIC waybill-link waybill-test-rig)

waybill_add_suite(link
    SOURCES GuardTest.cpp LinkTest.cpp RecoveryTest.cpp RemoteInterfaceTest.cpp
    LIBRARIES waybill-test-network)
waybill_add_suite(link-simulation SOURCES SimulationTest.cpp LIBRARIES waybill-test-network)
