waybill_add_suite(model SOURCES Model.cpp ModelTest.cpp LIBRARIES waybill-test-rig)
