target_sources(waybill-bench PRIVATE BreadthScenario.cpp Fronts.cpp MessageCases.cpp ServerCases.cpp Trial.cpp)
target_link_libraries(waybill-bench PRIVATE OpenSSL::SSL)
