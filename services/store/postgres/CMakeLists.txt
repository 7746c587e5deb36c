waybill_add_layer(waybill-postgres
    SOURCES Migration.cpp
    PUBLIC waybill-store)
