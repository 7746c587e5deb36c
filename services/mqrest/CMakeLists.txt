waybill_add_layer(waybill-mqrest
    SOURCES Descriptor.cpp DigestLog.cpp Getting.cpp Ids.cpp Listing.cpp Login.cpp Messaging.cpp MqRestService.cpp
            Properties.cpp Putting.cpp RestError.cpp RestHandler.cpp RestRequest.cpp Text.cpp
    PUBLIC waybill-auth waybill-message
    PRIVATE Poco::JSON)
