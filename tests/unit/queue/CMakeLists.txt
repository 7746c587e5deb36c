waybill_add_layer(waybill-test-rig SOURCES Rig.cpp StoreUnderTest.cpp PUBLIC waybill-store waybill-test-support)
target_compile_options(waybill-test-rig PRIVATE -O0)

waybill_add_suite(queue
    SOURCES BulkTest.cpp ConsumingTest.cpp ContractTest.cpp HistoryTest.cpp MatchingTest.cpp PutTest.cpp
            ReadTest.cpp ResolutionTest.cpp TimeTest.cpp
    LIBRARIES waybill-test-rig)
