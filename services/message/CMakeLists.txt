waybill_add_layer(waybill-message
    SOURCES Broker.cpp CallJournal.cpp Checks.cpp ConsumerCall.cpp Consumers.cpp Crew.cpp EngineOutlet.cpp
            HeaderText.cpp HttpLeases.cpp HttpMessages.cpp HttpPuts.cpp LoginListeners.cpp Options.cpp
            LinkDefinitions.cpp MessageService.cpp Paging.cpp PeerDefinitions.cpp Publishing.cpp
            QueueDefinitions.cpp StoreDefinition.cpp Supervisor.cpp Terms.cpp TopologyPlan.cpp
            WebhookPost.cpp
    PUBLIC waybill-link waybill-sdk
    PRIVATE waybill-postgres)
