#pragma once

#include <string_view>

namespace waybill {

/// How a request to the engine ended. Apart from Ok and Unknown, nothing was changed.
enum class Status {
    Ok,
    /// The store failed during the commit, which may or may not have happened. Give no answer.
    Unknown,
    Stopping,
    NoSuchQueue,
    NoSuchServer,
    NoAliasTarget,
    AliasOfAlias,
    IsServerAlias,
    NoTransmissionQueue,
    TransmissionQueueNotLocal,
    NotForTransmission,
    NoDefaultTransmissionQueue,
    DefaultTransmissionQueueNotLocal,
    DefaultNotForTransmission,
    NotForReads,
    NoSubscriber,
    NotForPuts,
    NotForCalls,
    Forbidden,
    TooManyHops,
    TooManyAddresses,
    TooLarge,
    PutsPaused,
    DeliveryPaused,
    QueueFull,
    DiskFull,
    MemoryFull,
    KeyReused,
    NoMessage,
    Leased,
    InTransit,
    StaleLease,
    TooManyLeases,
    ConsumerFailed,
    TimedOut,
    /// Another server with this id has the store.
    Standby,
    StoreAway,
};

/// A stable word for programs, such as `queue-full`.
std::string_view codeOf(Status status);

/// The cause in words, for an operator or a client.
std::string_view describe(Status status);

/// The reason code that IBM MQ gives in the same case, or 0 if it has none.
int reasonCodeOf(Status status);

/// Whether a client does better at another server with this id.
inline bool isAbsence(Status status) {
    return status == Status::Standby || status == Status::StoreAway;
}

/// Whether the same request can succeed later with no change to it or to the configuration.
bool isTemporary(Status status);

} // namespace waybill
