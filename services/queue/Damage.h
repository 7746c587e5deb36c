#pragma once

#include "services/queue/Store.h"

namespace waybill {

/// What the store holds is not what it wrote, so trying again would not help.
class StoreDamaged : public StoreError {
public:
    using StoreError::StoreError;
};

inline bool isDamaged(const Body& body) {
    return body.file() && body.file()->isDamaged;
}

/// Whether it must become a dead letter rather than be delivered.
inline bool needsSettingAside(const Message& message) {
    return !message.deadLetter && isDamaged(message.body);
}

inline constexpr const char* damagedBodyReason = "its body was damaged in the store";

} // namespace waybill
