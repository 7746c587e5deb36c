waybill_add_suite(links
    SOURCES BranchTest.cpp FleetTest.cpp HostedServer.cpp LineTest.cpp VersionTest.cpp
    LIBRARIES waybill-message waybill-test-authority waybill-test-proxy waybill-test-site)
