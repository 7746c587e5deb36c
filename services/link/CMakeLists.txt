waybill_add_layer(waybill-link
    SOURCES
        Backchannel.cpp BranchLine.cpp Budget.cpp Carrier.cpp Collector.cpp DialledLine.cpp Feeders.cpp
        Fetcher.cpp Ledger.cpp Links.cpp Mailboxes.cpp Pace.cpp Presence.cpp Protocol.cpp Receiver.cpp
        Reception.cpp RemoteInterface.cpp Screening.cpp Sender.cpp Standing.cpp Tracer.cpp Transport.cpp
        Uploads.cpp
    PUBLIC waybill-auth waybill-queue waybill-net
    PRIVATE waybill-container Poco::Foundation)
